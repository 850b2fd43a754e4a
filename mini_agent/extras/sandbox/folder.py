"""Answer sandboxed code's requests about files. To the code, one folder is "/", and read-only."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import pydantic_monty as monty

from ...agent import allowed_path, hide_keys, mark_as_from_file, may_read
from ..files import read_bytes

MAX_ENTRIES = 100_000


def serve(folder: Path | None, *, name: str, args: tuple[Any, ...], kwargs: Any, **_: Any) -> Any:
    if not name.startswith(("open", "Path.")) or (not folder and name != "Path.scan"):
        return monty.NOT_HANDLED
    try:
        if not folder:  # Left unhandled, a scan would look like an empty folder.
            raise PermissionError("this sandbox has no files.")
        return answer(folder, name.removeprefix("Path."), args, kwargs.get("max_depth"))
    except PermissionError as error:  # `glob` and `exists` would take that for "nothing there".
        raise RuntimeError(f"PermissionError: {error}") from None


def answer(folder: Path, request: str, args: tuple[Any, ...], max_depth: int | None) -> Any:
    virtual = str(getattr(args[0], "path", args[0]))
    path = allowed_path(virtual.lstrip("/"), folder)
    match request:
        case "exists" | "is_file" | "is_dir" | "is_symlink":
            return getattr(path, request)()
        case "stat":
            make = monty.StatResult.dir_stat if path.is_dir() else monty.StatResult.file_stat
            return make(0)._replace(st_size=path.stat().st_size, st_mtime=path.stat().st_mtime)
        case "iterdir":
            return [args[0] / at.name for at in sorted(path.iterdir()) if may_read(at, folder)]
        case "scan" if path.exists():  # For glob, rglob and os.walk.
            entries = list(islice(scan(path, "", max_depth, folder), MAX_ENTRIES + 1))
            if len(entries) > MAX_ENTRIES:
                raise PermissionError(f"there are over {MAX_ENTRIES:,} files. Name a subfolder.")
            return entries
        case "open" if args[1] not in ("r", "rb"):
            pass
        case "scan" | "open" | "read_text" | "read_bytes" if not path.is_file():
            raise FileNotFoundError(f"there is no file {virtual!r} to read")
        case "open":
            return monty.MontyFileHandle(virtual, args[1])
        case "read_text" | "read_bytes":
            mark_as_from_file()
            data = hide_keys((read_bytes(path) or b"").decode("latin-1")).encode("latin-1")
            return data if "bytes" in request else data.decode("utf-8-sig").replace("\r\n", "\n")
    raise PermissionError("this sandbox can only read files and list folders.")


def scan(path: Path, name: str, depth: int | None, folder: Path) -> Iterator[monty.ScanEntry]:
    yield monty.ScanEntry(name, path.is_dir(), path.is_file(), False)
    if depth != 0 and path.is_dir():
        for entry in sorted(path.iterdir()):
            if may_read(entry, folder) and entry.resolve() not in entry.parents:  # Not a cycle.
                below = f"{name}/{entry.name}".lstrip("/")
                yield from scan(entry, below, depth and depth - 1, folder)
