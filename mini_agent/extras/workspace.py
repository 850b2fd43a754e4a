"""Tools to list, search, read and change the files in one folder: the hands of a coding agent.

    workspace = Workspace("my_project")
    MiniAgent(tools=workspace.tools).run("Rename `total` to `subtotal` in cart.py.")
    print(workspace.diff())
    workspace.undo()

An edit names the exact text to replace. That is cheaper than writing the file out again, and if the
model has misremembered the file, the edit fails instead of doing damage.
"""

import difflib
import re
from pathlib import Path

from ..agent import (
    AgentError,
    Failure,
    MiniAgent,
    Tool,
    allowed_path,
    ask_user,
    denial,
    failure,
    page,
    remember_reading,
)
from ._shared.files import write_atomically
from ._shared.folders import Diff, matching_lines, read_bytes, visible_files

LINE_END = re.compile(r"\r\n|\n|\r")


class Workspace:
    """One folder, and a record of what the tools changed. With `ask`, each change needs a yes."""

    def __init__(self, folder: str | Path, ask: bool = False) -> None:
        self.folder, self.ask = Path(folder).resolve(), ask
        if not self.folder.is_dir():
            raise AgentError(f"{folder} is not a folder.")
        self.reader = MiniAgent(base_dir=folder).tools["read_local_file"]
        self.seen: dict[Path, tuple[bytes | None, str]] = {}  # As last read, and its encoding.
        self.changes: list[tuple[Path, bytes | None, bytes]] = []  # (file, before, after)
        most_used = (self.read_local_file, self.edit_file)  # A small model favours the first.
        others = (self.write_file, self.list_files, self.search_files)
        self.tools = [Tool.of(tool) for tool in most_used + others]

    def list_files(self, start_line: int = 1) -> str:
        """List the project's files."""
        return page((f"{name}\n" for name in visible_files(self.folder)), start_line)

    def search_files(self, text: str, start_line: int = 1) -> str:
        """Find the lines that hold a text, in all the project's files."""
        remember_reading()
        return page(matching_lines(self.folder, text), start_line) or "No matches."

    def read_local_file(self, filepath: str, start_line: int = 1, encoding: str = "utf-8") -> str:
        """Read a text file."""
        text: str = self.reader(filepath=filepath, start_line=start_line, encoding=encoding)
        if not isinstance(text, Failure):
            path = allowed_path(filepath, self.folder)
            self.seen[path] = read_bytes(path), encoding
            remember_reading()
        return text

    def write_file(self, filepath: str, content: str) -> str:
        """Create a file, or replace the whole of one."""
        path = allowed_path(filepath, self.folder)
        if path.exists() and path not in self.seen:
            return failure(f"{filepath} exists. Read it before you replace it.")
        text = self._text_of(path)
        mark = "\ufeff" if text.startswith("\ufeff") else ""  # The BOM that Windows programs add.
        return self._save(path, mark + with_line_ends_of(text, content.removeprefix("\ufeff")))

    def edit_file(self, filepath: str, old: str, new: str) -> str:
        """Replace one exact, unique piece of text in a file."""
        path = allowed_path(filepath, self.folder)
        if not path.is_file() or not (text := self._text_of(path)):
            return failure(f"{filepath} is empty, or is not a file. Use write_file.")
        if not old:
            remember_reading()
            first = text.splitlines()[0][:200]
            return failure(f"old is empty. To add a line above `{first}`, replace that with both.")
        pattern = re.compile(r"(?:\r\n|\n|\r)".join(map(re.escape, LINE_END.split(old))))
        if not (found := pattern.search(text)):
            remember_reading()
            return failure(f"that text is not in {filepath}. The nearest is:\n{nearest(text, old)}")
        if pattern.search(text, found.start() + 1 + found[0].startswith("\r\n")):
            return failure("that text occurs more than once. Include more of what is around it.")
        new = with_line_ends_of(found[0] + text, new)
        return self._save(path, text[: found.start()] + new + text[found.end() :])

    def _text_of(self, path: Path) -> str:
        """Return a file's text, unless writing it back could destroy something."""
        data = read_bytes(path)
        seen, encoding = self.seen.setdefault(path, (data, "utf-8"))
        if data != seen:
            raise ValueError("the file has changed since you read it. Read it again.")
        if data and data.decode(encoding, "replace").encode(encoding, "replace") != data:
            raise ValueError(f"the file is not {encoding} text. Read it with its own encoding.")
        return (data or b"").decode(encoding)

    def _save(self, path: Path, text: str) -> str:
        (before, encoding), name = self.seen[path], path.relative_to(self.folder).as_posix()
        after = text.encode(encoding)
        if after == before:
            return failure("that would change nothing.")
        if b"[key hidden]" in after and b"[key hidden]" not in (before or b""):
            return failure("that would overwrite a key that you cannot see. Edit around it.")
        if self.ask:
            print(Diff.between(name, before, after))
            if (verdict := ask_user("this change", {"filepath": name})) is not True:
                return denial(verdict)
            self._text_of(path)  # The person may have edited it in the meantime.
        path.parent.mkdir(parents=True, exist_ok=True)
        self.changes.append((path, before, after))
        write_atomically(path, after, private=False)
        self.seen[path] = after, encoding
        return f"Saved {name}."

    def diff(self) -> Diff:
        """Return all that these tools have changed. Print it, or let it end a notebook's cell."""
        first = {path: before for path, before, _ in reversed(self.changes)}
        last = {path: after for path, _, after in self.changes}
        names = {path: path.relative_to(self.folder).as_posix() for path in last}
        return Diff("".join(Diff.between(names[path], first[path], last[path]) for path in last))

    def undo(self, keep: int = 0) -> None:
        """Take back all but the first `keep` changes. Stop at a file that somebody else changed."""
        while len(self.changes) > keep:
            path, before, after = self.changes[-1]
            if read_bytes(path) not in (before, after):
                raise AgentError(f"{path} has been changed since, so it is left as it is.")
            if before is None:
                path.unlink(missing_ok=True)
            else:
                write_atomically(path, before, private=False)
            self.seen[path] = before, self.seen[path][1]
            self.changes.pop()


def with_line_ends_of(original: str, text: str) -> str:
    first = LINE_END.search(original)
    return LINE_END.sub(first[0], text) if first else text


def nearest(text: str, wanted: str) -> str:
    """Return the lines around the one that is most like the start of `wanted`."""
    lines, wanted_lines = text.splitlines(), wanted.strip().splitlines() or [""]
    starts = [line.strip()[:200] for line in lines]
    best = difflib.get_close_matches(wanted_lines[0][:200], set(starts), n=1, cutoff=0)
    at = starts.index(best[0]) if best else 0
    return "\n".join(lines[max(at - 1, 0) : at + len(wanted_lines) + 1])
