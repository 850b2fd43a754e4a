"""Tools to list, search, read and change the files in one folder: the hands of a coding agent.

    workspace = Workspace("my_project")
    MiniAgent(tools=workspace.tools).run("Rename `total` to `subtotal` in cart.py.")
    print(workspace.diff())
    workspace.undo()

An edit names the exact text to replace. That is cheaper than writing the file out again, and if the
model has misremembered the file, the edit fails instead of doing damage.
"""

import difflib
import math
import re
import threading
from collections import Counter
from pathlib import Path

from ... import AgentError, Failure, Message, Tool, hide_keys, read_local_file
from ...agent import allowed_path, ask_permission, failure, mark_as_from_file, page, scoped
from ..files import read_bytes
from .changes import Change, Diff, joined, put, take_back
from .finding import matching_lines, project_files, with_gaps
from .seen import Seen, this_result

LINE_END = re.compile(r"(?:\r\n|\r(?!\n)|(?<!\r)\n)")  # Any system's, and never half of a \r\n.
NOT_SEARCHED = "No matches. Hidden files, key files and those that git ignores are not searched."


class Workspace:
    """One folder, and a record of what the tools changed. With `ask`, each change needs a yes."""

    def __init__(self, folder: str | Path, ask: bool = False) -> None:
        self.folder, self.ask = Path(folder).resolve(), ask
        if not self.folder.is_dir():
            raise AgentError(f"{folder} is not a folder.")
        self.seen: dict[Path, Seen] = {}
        self.changes: list[Change] = []
        self.lock = threading.RLock()  # From reading a file to saving it, no other thread may.
        edit, write = Tool.of(self.edit_file), Tool.of(self.write_file)
        edit.always_asks = write.always_asks = ask
        finders = Tool.of(self.list_files), Tool.of(self.search_files)
        self.tools = [Tool.of(self.read_local_file), edit, write, *finders]

    def list_files(self, start_line: int = 1) -> str:
        """List the project's files."""
        skipped: list[str] = []
        names = (f"{name}\n" for name in project_files(self.folder, skipped))
        return page(with_gaps(names, skipped), start_line)

    def search_files(self, text: str, start_line: int = 1) -> str:
        """Find the lines that hold a text, in all the project's files."""
        mark_as_from_file()
        skipped: list[str] = []
        lines = matching_lines(self.folder, text, skipped)
        return page(with_gaps(lines, skipped), start_line) or NOT_SEARCHED

    def read_local_file(self, filepath: str, start_line: int = 1, encoding: str = "utf-8") -> str:
        """Read a text file."""
        with self.lock:
            data = read_bytes(path := allowed_path(filepath, self.folder))
            in_folder = scoped(base_dir=self.folder)
            text: str = in_folder.run(read_local_file, filepath, start_line, encoding)
            if not isinstance(text, Failure):
                seen = self.seen.get(path)
                if not seen or (seen.data, seen.encoding) != (data, encoding):
                    seen = self.seen[path] = Seen(data, encoding)
                seen.add_page(start_line, hide_keys(text))
            return text

    def write_file(self, filepath: str, content: str) -> str:
        """Create a file, or replace the whole of one."""
        with self.lock:
            seen, text = self._open(path := allowed_path(filepath, self.folder))
            if (line := seen.first_unseen_line()) < math.inf:
                advice = f"Read it before you replace it (start_line={line}), or use edit_file."
                return failure(f"{filepath} has text that you have not seen. {advice}")
            if hide_keys(text) != text:
                return failure("that would overwrite a key that you cannot see. Edit around it.")
            mark = "\ufeff" if text.startswith("\ufeff") else ""  # Windows programs add this BOM.
            content = mark + with_line_ends_of(text, content.removeprefix("\ufeff"))
            return self._save("write_file", path, seen, content)

    def edit_file(self, filepath: str, old: str, new: str) -> str:
        """Replace one exact, unique piece of text in a file. If old is "", add new at the end."""
        with self.lock:
            seen, text = self._open(path := allowed_path(filepath, self.folder))
            if seen.data is None:
                return failure(f"there is no file {filepath}. To create it, use write_file.")
            any_line_ends = LINE_END.pattern.join(map(re.escape, LINE_END.split(old)))
            pattern = re.compile(any_line_ends or r"\Z")
            if not (found := pattern.search(text)):
                mark_as_from_file()
                advice = f"Copy it exactly. The nearest is:\n{nearest(hide_keys(text), old)}"
                return failure(f"old is not in {filepath}. {advice}")
            if old and pattern.search(text, found.start() + 1):
                return failure("old occurs more than once. Include more of what is around it.")
            gap = "\n" if not old and text[-1:] not in "\r\n" else ""
            before, after = text[: found.start()], text[found.end() :]
            new = with_line_ends_of(found[0] + text, gap + new)
            return self._save("edit_file", path, seen, before + new + after)

    def _open(self, path: Path) -> tuple[Seen, str]:
        """Return what is known of a file, and its text, unless saving that could do harm."""
        data = read_bytes(path)
        seen = (data and self.seen.get(path)) or Seen(data)  # A file that is gone is forgotten.
        if data != seen.data:
            raise ValueError("the file has changed since you read it. Read it again.")
        text = (data or b"").decode(seen.encoding, "replace")
        if data and text.encode(seen.encoding, "replace") != data:
            raise ValueError(f"the file is not {seen.encoding} text. Read it in its own encoding.")
        return seen, text

    def _save(self, tool: str, path: Path, seen: Seen, text: str) -> str:
        name, after = path.relative_to(self.folder).as_posix(), text.encode(seen.encoding)
        if after == seen.data:
            return failure("that would change nothing.")
        new_folders = [folder for folder in path.parents if not folder.exists()]
        change = Change(path, name, seen.data, after, seen.encoding, new_folders, this_result())
        if self.ask and (denial := ask_permission(tool, {"filepath": name}, change.diff())):
            return denial
        if read_bytes(path) != seen.data:  # The person may have edited it in the meantime.
            return failure("the file has changed since you read it. Read it again.")
        try:
            put(path, after)
        finally:  # The disk says whether it happened, even after Ctrl-C.
            self.changes += [change] * (read_bytes(path) == after)
        whole = seen.first_unseen_line() == math.inf  # Else the lines that it saw have moved.
        self.seen[path] = Seen(after, seen.encoding, seen.pages if whole else [])
        if tool == "write_file":
            self.seen[path].add_page(1, "")  # The model knows what it has just written.
        old = Counter((seen.data or b"").decode(seen.encoding).splitlines())
        gone, had = (old - Counter(text.splitlines())).total(), old.total()
        return f"Saved {name}." + f" {gone} of its {had} lines are gone." * (gone > max(had / 2, 1))

    def diff(self) -> Diff:
        """Return all that these tools have changed. Print it, or let it end a notebook's cell."""
        return Diff("".join(change.diff() for change in joined(self.changes)))

    def made_in(self, turn: list[Message]) -> list[Change]:
        return [change for change in self.changes if id(change.result) in map(id, turn)]

    def undo(self, keep: int = 0) -> None:
        """Take back all but the first `keep` changes, or else raise and take back none."""
        with self.lock:
            take_back(self.changes[keep:])
            for change in self.changes[keep:]:
                self.seen[change.path] = Seen(read_bytes(change.path), change.encoding)
            del self.changes[keep:]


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
