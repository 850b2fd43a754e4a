"""Keep other processes off a file while this one writes to it."""

import sqlite3
from contextlib import AbstractContextManager, closing
from pathlib import Path

from ..agent import AgentError


def only_writer(path: str | Path) -> AbstractContextManager[object]:
    """SQLite's lock needs no other package, works on every system, and ends at a kill."""
    target = Path(path).resolve()
    try:
        lock = sqlite3.connect(target.with_name(f".{target.name}.lock"), timeout=0)
        lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
    except sqlite3.Error as error:
        cause = "another process is using it" if "locked" in str(error) else error
        raise AgentError(f"Cannot write {path}: {cause}.") from None
    return closing(lock)  # The end of the `with` block closes it, which lets the next writer in.
