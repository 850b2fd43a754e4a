"""How an exercise is checked. part_1.py and part_2.py say what is tried on each.

A check that fails shows its goal, its input, what was expected, what came, and from which line.
"""

import re
import sys
import threading
import traceback
from collections.abc import Callable
from functools import partial
from types import FrameType
from typing import Any

from mini_agent import Message, MiniAgent, Model, printable
from mini_agent.extras import replay

REAL = "With a real model: "
SECONDS, REAL_SECONDS = 10, 1800  # The second allows for a download.
# <function a.<locals>.b at 0x7f> is shown as <b>.
ADDRESS = re.compile(r"<(?:function |bound method )?(?:[\w.<>]*\.)?(\S+) [^<>]*at 0x\w+>")
Agent = partial(MiniAgent, temperature=0, verbose=False)
inputs: list[str] = []  # What the check under way has given to the answer, and to its agents.
your_files: set[str] = set()


class NotYet(Exception):
    """A check has failed, so the later ones are not tried."""


class Having:
    """Equal to anything whose text holds all these words, and none of those in `but_not`."""

    def __init__(self, *words: str, but_not: str = "") -> None:
        self.words, self.but_not = words, but_not

    def __eq__(self, other: object) -> bool:
        text = str(other).lower()
        unwanted = self.but_not and self.but_not.lower() in text
        return all(word.lower() in text for word in self.words) and not unwanted

    def __repr__(self) -> str:
        without = f", and no {self.but_not!r}" if self.but_not else ""
        return f"something with {' and '.join(map(repr, self.words))} in it{without}"


class Raises(Having):
    """Equal only to an error, where Having is equal only to what is returned."""

    def __repr__(self) -> str:
        return super().__repr__().replace("something", "an error, raised,")


class Watched:
    """Stands for the module that holds the answers, and notes each call to one of them."""

    def __init__(self, module: object) -> None:
        self.module = module

    def __getattr__(self, name: str) -> Any:
        answer = getattr(self.module, name)
        if not hasattr(answer, "__code__"):
            inputs.append(f"{name} = {answer!r}")
            return answer
        your_files.add(answer.__code__.co_filename)

        def watched(*arguments: Any) -> Any:
            inputs.append(f"{name}({', '.join(map(repr, arguments))})")
            return answer(*arguments)

        return watched


def scripted(*replies: Any) -> Model:
    """Like replay.scripted, but each reply counts as a part of the check's input."""
    play = replay.scripted(*replies)

    def model(messages: list[Message], **options: Any) -> Message:
        reply = play(messages)
        inputs.append(f"the model replies {reply}")
        return reply

    return model


def chat(*texts: str) -> list[Message]:
    return [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(texts)]


def after(llm: Model, tools: list[Any], prompt: str) -> list[Message]:
    """Run an agent, and return its messages."""
    agent = Agent(model=llm, tools=tools)
    agent.run(prompt)
    return agent.messages


def first_result(llm: Model, tools: list[Any], prompt: str) -> str:
    inputs.append(f"the prompt {prompt!r}")
    results = (m for m in Agent(model=llm, tools=tools).steps(prompt) if m["role"] == "tool")
    return str(next(results, {"content": "(The model called no tool.)"})["content"])


def divide(a: int, b: int) -> int:
    """Divide a by b."""
    return a // b


def send_message(to: str, text: str) -> str:
    """Send a message to a friend. `to` is their first name."""
    return "Sent."


def within(seconds: float, attempt: Callable[[], object]) -> object:
    """Return what `attempt` returns or raises. If it takes too long, that is a TimeoutError."""
    outcome: list[object] = []
    late = TimeoutError(f"it was still running after {seconds} seconds. Can your loop end?")

    def watch(frame: FrameType, event: str, argument: Any) -> Any:  # Python calls it at each line.
        if frame.f_code.co_filename in your_files and outcome:
            raise late
        return watch if frame.f_code.co_filename in your_files else None

    def work() -> None:
        sys.settrace(watch)
        try:
            outcome.append(attempt())
        except BaseException as error:
            outcome.append(error)

    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    thread.join(seconds)
    outcome.append(late)
    thread.join(1)  # Raised in there, `late` learns which line was running.
    return outcome[0]


def expect(goal: str, attempt: Callable[[], object], expected: object) -> None:
    earlier = len(inputs)
    got = within(REAL_SECONDS if goal.startswith(REAL) else SECONDS, attempt)
    if isinstance(got, SystemExit):
        raise got
    raised, unwritten = isinstance(got, BaseException), isinstance(got, NotImplementedError)
    shown = f"{type(got).__name__}: {got}" if raised else repr(got)
    right_way = raised == isinstance(expected, Raises) and not unwritten
    same_kind = isinstance(got, bool) == isinstance(expected, bool)  # In Python, 1 == True.
    if right_way and same_kind and expected == (shown if raised else got):
        print(f"   ok {goal}")
        return
    given = list(dict.fromkeys(inputs[earlier:] or inputs[-3:]))[:6]
    given = [ADDRESS.sub(r"<\1>", each.replace("<lambda>", "function")) for each in given]
    rows = [("input", each[:600]) for each in given]
    rows += [("expected", repr(expected))]
    rows += [("got", "nothing: it is not written yet" if unwritten else shown[:1500])]
    frames = traceback.extract_tb(got.__traceback__) if isinstance(got, BaseException) else []
    for frame in [each for each in frames if each.filename in your_files][-1:]:
        rows += [("at", f"line {frame.lineno}, in {frame.name}: {frame.line}")]
    print(f"TO DO {goal}")
    for label, text in rows:
        print(printable(f"      {label + ':':<10}{text}"))
    raise NotYet
