"""A change to one file: making it, showing it, and taking it back."""

import difflib
import io
import os
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from ...agent import AgentError, Message, html_rows, printable
from ..files import read_bytes, write_atomically


class Diff(str):
    """A unified diff that is safe to print, and draws itself in a notebook."""

    def __repr__(self) -> str:
        return self

    def _repr_html_(self) -> str:
        return f"<pre>{html_rows([('changed', self)])}</pre>"


class Change(NamedTuple):
    path: Path
    name: str
    before: bytes | None  # None is no file.
    after: bytes
    encoding: str
    new_folders: list[Path]  # The deepest first.
    result: Message | None  # The one that told the model of it.

    def diff(self) -> str:
        """Every changed byte shows: a carriage return as \\r, and a missing last line end too."""
        texts = [data.decode(self.encoding) for data in (self.before or b"", self.after)]
        old, new = (io.StringIO(text, newline="\n").readlines() for text in texts)
        source = "/dev/null" if self.before is None else f"a/{self.name}"
        shown = f"--- {source}\n+++ b/{self.name}\n"
        for line in list(difflib.unified_diff(old, new))[2:]:
            shown += line if line.endswith("\n") else line + "\n\\ No newline at end of file\n"
        return "" if self.before == self.after else printable(shown)


def joined(changes: list[Change]) -> list[Change]:
    """Make one change of several to a file, unless somebody else changed it in between."""
    by_file: dict[Path, list[Change]] = {}
    for change in changes:
        past = by_file.setdefault(change.path, [])
        if past and (past[-1].after, past[-1].encoding) == (change.before, change.encoding):
            change = past.pop()._replace(after=change.after)
        past.append(change)
    return [change for past in by_file.values() for change in past]


def put(path: Path, data: bytes | None) -> None:
    if path.exists() and not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222):
        raise AgentError(f"{path.name} is read-only.")
    if data is None:
        return path.unlink(missing_ok=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, data, private=False)


def take_back(changes: list[Change]) -> None:
    """Undo all of the changes, or raise and leave every file as it was."""
    with ExitStack() as redo:
        for change in reversed(joined(changes)):
            if (now := read_bytes(change.path)) not in (change.before, change.after):
                raise AgentError(f"{change.name} has been changed since, so nothing is undone.")
            put(change.path, change.before)
            redo.callback(put, change.path, now)
        redo.pop_all()  # All went well, so there is nothing to redo.
    for folder in (folder for change in reversed(changes) for folder in change.new_folders):
        with suppress(OSError):  # It stays if somebody has put something into it.
            folder.rmdir()
