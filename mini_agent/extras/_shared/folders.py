"""Looking through a project's folder, and showing what changed in it."""

import difflib
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from ...agent import OFF_LIMITS, html_block, html_row, may_read, printable

MAX_FILE_BYTES = 20_000_000


def read_bytes(path: Path) -> bytes | None:
    """Return a file's bytes, or None if there is no such file."""
    if not path.is_file():
        return None
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ValueError(f"the file is larger than {MAX_FILE_BYTES:,} bytes")
    return path.read_bytes()


def visible_files(folder: Path) -> Iterator[str]:
    """Yield the names of the files that git does not ignore and that the reader would open."""
    for name in sorted(set(not_ignored(folder))):
        path = os.path.join(folder, name)
        allowed = os.path.isfile(path) and not any(map(OFF_LIMITS.fullmatch, name.split("/")))
        if allowed and (not os.path.islink(path) or may_read(Path(path), folder)):
            yield name


def not_ignored(folder: Path) -> list[str]:
    """Ask git, which alone knows all its rules. Outside a repository, lend it an empty one."""
    if not (program := shutil.which("git")):
        return [path.relative_to(folder).as_posix() for path in folder.rglob("*")]

    def git(*arguments: str) -> subprocess.CompletedProcess[bytes]:
        command = [program, "-c", "core.fsmonitor=false", *arguments]  # That could run a program.
        return subprocess.run(command, cwd=folder, capture_output=True, stdin=subprocess.DEVNULL)

    with tempfile.TemporaryDirectory() as empty:
        where = []
        if git("check-ignore", "-q", ".").returncode != 1:  # 1: in a repository, and not ignored.
            git("init", "--bare", empty)
            where = [f"--git-dir={empty}", "--work-tree=."]
        listing = git(*where, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    names = os.fsdecode(listing.stdout).split("\0")[:-1]
    inner = [name for name in names if name.endswith("/") and name != "./"]  # Nested repositories.
    return names + [start + name for start in inner for name in not_ignored(folder / start)]


def matching_lines(folder: Path, text: str) -> Iterator[str]:
    """Yield "name:number: line" for each line that holds `text`, in any case."""
    wanted = text.lower()
    for name in visible_files(folder):
        try:
            with open(os.path.join(folder, name), encoding="utf-8-sig", errors="replace") as file:
                content = file.read(MAX_FILE_BYTES)
        except OSError as error:
            yield f"{name}: not searched: {error.strerror}\n"
            continue
        if len(content) == MAX_FILE_BYTES:
            yield f"{name}: only its first {MAX_FILE_BYTES:,} characters were searched\n"
        if "\0" not in content and wanted in content.lower() and may_read(folder / name, folder):
            for number, line in enumerate(content.split("\n"), 1):
                if (at := line.lower().find(wanted)) >= 0:
                    yield f"{name}:{number}: {line[max(at - 100, 0) : at + 200].strip()}\n"


class Diff(str):
    """A unified diff that is safe to print, and draws itself in a notebook."""

    @classmethod
    def between(cls, name: str, before: bytes | None, after: bytes) -> "Diff":
        old, new = (data.decode(errors="replace").splitlines() for data in (before or b"", after))
        source = "/dev/null" if before is None else f"a/{name}"
        lines = difflib.unified_diff(old, new, source, f"b/{name}", lineterm="")
        unseen = "" if before == after else f"{name}: empty, or only its line ends changed\n"
        return cls(printable("".join(f"{line}\n" for line in lines) or unseen))

    def __repr__(self) -> str:
        return self

    def _repr_html_(self) -> str:
        files = re.split(r"(?m)^(?=--- (?:a/|/dev/null))", self)
        return html_block([f"<pre>{html_row('changed', part)}</pre>" for part in files if part])
