"""One check of an exercise: what it should do, what was expected, and what it got."""

from collections.abc import Callable

from mini_agent import printable


class NotYet(Exception):
    """A check has failed, so the later ones are not tried."""


class Having:
    """Equal to anything whose text holds all these words."""

    def __init__(self, *words: str) -> None:
        self.words = words

    def __eq__(self, other: object) -> bool:
        return all(word.lower() in str(other).lower() for word in self.words)

    def __repr__(self) -> str:
        return f"something with {' and '.join(map(repr, self.words))} in it"


def expect(goal: str, attempt: Callable[[], object], expected: object) -> None:
    try:
        got = attempt()
    except Exception as error:
        got = error
    unwritten = isinstance(got, NotImplementedError)
    if expected == (f"{type(got).__name__}: {got}" if isinstance(got, Exception) else got):
        print(f"   ok {goal}")
        return
    shown = "nothing: it is not written yet" if unwritten else repr(got)
    print(printable(f"TO DO {goal}\n      expected: {expected!r}\n      got:      {shown}"))
    raise NotYet
