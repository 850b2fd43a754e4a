"""Reading and writing saved files, so that a failure loses nothing."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from json import JSONDecodeError
from pathlib import Path

from ..agent import AgentError, explain, hide_keys

MAX_SAVED_BYTES, MAX_PROJECT_BYTES = 200_000_000, 20_000_000


def has_content(path: str | Path) -> bool:
    return Path(path).exists() and Path(path).stat().st_size > 0


def read_bytes(path: Path) -> bytes | None:
    """Return the bytes of a project's file, or None if there is no such file."""
    if not path.is_file():
        return None
    if path.stat().st_size > MAX_PROJECT_BYTES:
        raise ValueError(f"the file is larger than {MAX_PROJECT_BYTES:,} bytes")
    return path.read_bytes()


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
        problem = hide_keys(f"Cannot use {path}, so it is left as it is: {cause}.")
        raise AgentError(problem) from None


def write_atomically(path: str | Path, text: str | bytes, private: bool = True) -> None:
    """Write a draft, then rename it: a crash leaves the old file or the new one, never half."""
    target = Path(path).resolve()
    draft = target.with_name(f".draft-{os.urandom(8).hex()}")  # Beside it, for the same rights.
    try:
        draft.touch(mode=0o600 if private else 0o666)
        with draft.open("wb") as file:
            if target.exists() and not private:
                shutil.copymode(target, draft)
            file.write(text if isinstance(text, bytes) else text.encode(errors="backslashreplace"))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise AgentError(f"Cannot write {path}: {error.strerror}.") from error
    finally:
        with suppress(OSError):
            draft.unlink()
