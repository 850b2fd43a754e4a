"""What a coding agent is told. Its tools are in workspace.py, sandbox.py and shell.py."""

from pathlib import Path

from ..agent import hide_keys, may_read
from ._shared.files import reading

PROMPT = "You are a coding agent. Read a file before you edit it, and change as little as you can."
MAX_NOTES_CHARS = 32_000


def coding_prompt(folder: Path) -> str:
    """Return the system prompt, with the notes that the project keeps for agents in AGENTS.md."""
    path = folder.resolve() / "AGENTS.md"
    if not (path.is_file() and may_read(path, folder.resolve())):
        return PROMPT
    with reading(path) as notes:
        if len(notes) > MAX_NOTES_CHARS or "\0" in notes:
            raise ValueError(f"it must be at most {MAX_NOTES_CHARS:,} characters of UTF-8 text")
        return f"{PROMPT}\n\n{hide_keys(notes.strip())}"
