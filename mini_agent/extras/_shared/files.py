"""Reading and writing saved files, so that a failure loses nothing."""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from json import JSONDecodeError
from pathlib import Path

from ...agent import AgentError, explain, hide_keys

MAX_SAVED_BYTES = 200_000_000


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


def write_atomically(path: str | Path, text: str | bytes, private: bool = True) -> None:
    """Write a draft, then rename it: a crash leaves the old file or the new one, never half."""
    target = Path(path).resolve()
    try:
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".draft") as folder:
            draft = Path(folder, target.name)
            draft.touch(mode=0o600 if private else 0o666)
            with draft.open("wb") as file:
                file.write(
                    text if isinstance(text, bytes) else text.encode(errors="backslashreplace")
                )
                file.flush()
                os.fsync(file.fileno())
            if target.exists() and not private:
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise AgentError(f"Cannot write {path}: {error.strerror}.") from error


@contextmanager
def only_writer(path: str | Path) -> Iterator[None]:
    """Keep other processes off a file. SQLite's lock works on every system, and ends at a kill."""
    target = Path(path).resolve()
    try:
        lock = sqlite3.connect(target.with_name(f".{target.name}.lock"), timeout=0)
        lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
    except sqlite3.Error as error:
        cause = "another process is using it" if "locked" in str(error) else error
        raise AgentError(f"Cannot write {path}: {cause}.") from None
    with closing(lock):
        yield
