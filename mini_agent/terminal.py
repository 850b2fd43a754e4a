"""The chat's plumbing: reading what is typed or pasted, and writing a reply as it arrives."""

import select
import sys
from contextlib import suppress
from typing import Any

from .agent import KNOWN_KEYS, AgentError, Json, Message, Model, ask_in_terminal, notice, printable

MAX_CHARS = 10_000_000


def more_is_typed() -> bool:
    """Tell whether input is already waiting, as it is in the middle of a paste."""
    if sys.platform == "win32":
        import msvcrt

        return sys.stdin.isatty() and msvcrt.kbhit()
    return sys.stdin.isatty() and bool(select.select([sys.stdin], [], [], 0.05)[0])


def read_message(prompt: str) -> str:
    """Read a line, or all the lines that were pasted together."""
    lines = [input(prompt)]
    while more_is_typed():
        lines.append(input())
    return as_typed("\n".join(lines)).strip()


def piped_text() -> str:
    """Return what `cat notes.txt | mini-agent "summarise"` sends."""
    with suppress(OSError, AttributeError):  # There may be no standard input at all.
        return "" if sys.stdin.isatty() else as_typed(sys.stdin.read(MAX_CHARS + 1))
    return ""


def as_typed(text: str) -> str:
    if len(text) > MAX_CHARS:
        raise AgentError(f"The input is longer than {MAX_CHARS:,} characters.")
    if "\0" in text or "\ufffd" in text:  # What is left of bytes that could not be read.
        raise AgentError("The input is not UTF-8 text. Save it as UTF-8, or name the file.")
    return text.removeprefix("\ufeff").replace("\r\n", "\n")


def ask_afresh(name: str, arguments: Json, preview: str) -> bool | str:
    """Ask for a yes. Nothing that was typed before the question appeared can be its answer."""
    if more_is_typed():
        notice(f"Ignored, as it was typed before this question: {read_message('')!r}")
    return ask_in_terminal(name, arguments, preview)


def writing_as_it_goes(llm: Model) -> Model:
    """Make a model write its words to stdout, and end its line however it stops."""
    from .extras.streaming import streaming  # It imports openai, which --help should not wait for.

    screen, held, wrote = sys.stdout, "", False

    def write(text: str) -> None:
        nonlocal held, wrote
        held += text
        # A key can arrive in pieces. Hold back what may be the start of one, so it can be hidden.
        starts = (key[:n] for key in KNOWN_KEYS for n in range(1, len(key)))
        if not any(map(held.endswith, starts)):
            erase = "" if wrote else "\033[K"  # The line may still say "waiting 3 s".
            print(erase + printable(held), end="", file=screen, flush=True)
            held, wrote = "", True

    def whole_lines(messages: list[Message], **options: Any) -> Message:
        nonlocal wrote
        try:
            return streaming(llm, write)(messages, **options)
        finally:
            if wrote or held:
                write("\n")
            wrote = False

    return whole_lines
