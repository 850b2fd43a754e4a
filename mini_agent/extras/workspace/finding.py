"""Look through a project's folder. Whatever cannot be looked at is named, never passed over."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from ...agent import OFF_LIMITS, hide_keys, may_read
from ..files import read_bytes

MAX_NAMED = 20


def project_files(folder: Path, skipped: list[str]) -> Iterator[str]:
    """Yield the names of the files that git does not ignore and that the reader would open."""
    for name in sorted(set(not_ignored(folder, skipped))):
        path = os.path.join(folder, name)
        if any(map(OFF_LIMITS.fullmatch, name.split("/"))):
            continue
        if os.path.islink(path) and not (os.path.isfile(path) and may_read(Path(path), folder)):
            skipped.append(f"{name} (a link)")
        elif os.path.isfile(path):
            yield name
        elif os.path.isdir(path):  # A submodule, or a repository of its own.
            yield from (f"{Path(name).as_posix()}/{n}" for n in project_files(Path(path), skipped))


def not_ignored(folder: Path, skipped: list[str]) -> list[str]:
    """Ask git, which alone knows all its rules. Outside a repository, lend it an empty one."""

    def git(*arguments: str) -> subprocess.CompletedProcess[bytes]:
        command = [program, "-c", "core.fsmonitor=false", *arguments]  # That could run a program.
        return subprocess.run(command, cwd=folder, capture_output=True, stdin=subprocess.DEVNULL)

    if program := shutil.which("git") or "":
        with tempfile.TemporaryDirectory() as empty:
            where = []
            if git("check-ignore", "-q", ".").returncode != 1:  # 1: in one, and not ignored.
                git("init", "--bare", empty)
                where = [f"--git-dir={empty}", "--work-tree=."]
            listing = git(*where, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
        skipped += os.fsdecode(listing.stderr).splitlines()  # Such as a folder that it cannot open.
        if not listing.returncode:
            return [name for name in os.fsdecode(listing.stdout).split("\0")[:-1] if name != "./"]
    return os.listdir(folder)


def matching_lines(folder: Path, text: str, skipped: list[str]) -> Iterator[str]:
    """Yield "name:number: line" for each line that holds `text`, in any case."""
    wanted = text.lower()
    for name in project_files(folder, skipped):
        try:
            data = read_bytes(folder / name) or b""
        except (OSError, ValueError) as error:
            skipped.append(f"{name} ({error})")
            continue
        content = hide_keys(data.decode("utf-8-sig", "replace"))  # Before a line is cut.
        if "\0" in content or "\ufffd" in content:  # Plain letters in it may still be found.
            skipped.append(f"{name} (not UTF-8 text)")
        if "\0" not in content and wanted in content.lower() and may_read(folder / name, folder):
            for number, line in enumerate(content.split("\n"), 1):
                if (at := line.lower().find(wanted)) >= 0:
                    yield f"{name}:{number}: {line[max(at - 100, 0) : at + 200].strip()}\n"


def with_gaps(lines: Iterator[str], skipped: list[str]) -> Iterator[str]:
    yield from lines
    if skipped:
        yield f"[Could not look at {len(skipped)}, among them: {', '.join(skipped[:MAX_NAMED])}]\n"
