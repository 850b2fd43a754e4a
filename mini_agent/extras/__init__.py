"""Optional features, one idea a file. Each wraps a model, supplies a tool or reads messages."""

import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from json import JSONDecodeError
from pathlib import Path

from ..agent import AgentError, Message, explain, hide_keys, printable

MAX_SAVED_BYTES = 200_000_000


@contextmanager
def needs(group: str) -> Iterator[None]:
    """Turn a failed import of an optional package into the command that installs it."""
    try:
        yield
    except ImportError as error:
        command = f'pip install ".[{group}]"'
        raise AgentError(f"{error}. In the MiniAgent folder, run: {command}") from error


def notice(text: str) -> None:
    """Tell the person something that the answer alone would hide from them."""
    print(printable(text), file=sys.stderr, flush=True)


def run_command(main: Callable[[], int | None]) -> int:
    """Run a script's work and return its exit status. A failure is one line, not a traceback."""
    for stream in (sys.stdin, sys.stdout):
        if hasattr(stream, "reconfigure"):  # A pipe on Windows cannot take every character.
            stream.reconfigure(errors="replace")
    try:
        return main() or 0
    except (AgentError, OSError) as error:
        notice(f"mini-agent: {error}")
        return 1
    except KeyboardInterrupt:
        return 130


def has_content(path: str | Path) -> bool:
    return Path(path).exists() and Path(path).stat().st_size > 0


@contextmanager
def reading(path: str | Path) -> Iterator[str]:
    """Give a saved file's text. Whatever is found wrong with it becomes one clear error."""
    try:
        if Path(path).stat().st_size > MAX_SAVED_BYTES:
            raise ValueError(f"it is larger than {MAX_SAVED_BYTES:,} bytes")
        yield Path(path).read_text(encoding="utf-8-sig")
    except (OSError, ValueError, RecursionError) as error:
        cause = "it is not UTF-8 text" if isinstance(error, UnicodeError) else explain(error)
        cause = f"it is not valid JSON ({cause})" if isinstance(error, JSONDecodeError) else cause
        raise AgentError(
            hide_keys(f"Cannot use {path}, so it is left as it is: {cause}.")
        ) from None


def write_atomically(path: str | Path, text: str) -> None:
    """Write a draft, then rename it: a crash leaves the old file or the new one, never half."""
    target = Path(path).resolve()
    try:
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".draft") as folder:
            draft = Path(folder, target.name)
            draft.touch(mode=0o600)
            with draft.open("wb") as file:
                file.write(text.encode(errors="backslashreplace"))
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
    except OSError as error:
        raise AgentError(f"Cannot write {path}: {error.strerror}.") from error


def aside(text: str) -> Message:
    """Make a user message that a wrapper, not the person, says to the model."""
    return {"role": "user", "content": text, "aside": True}


def is_task(message: Message) -> bool:
    """Tell whether this is a prompt from the person, which starts a new turn."""
    return message["role"] == "user" and not message.get("aside")
