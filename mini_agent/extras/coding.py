"""The coding agent of `mini-agent --code`: an ordinary MiniAgent, with a prompt and seven tools."""

from itertools import islice
from pathlib import Path

from ..agent import MiniAgent, Model, hide_keys, may_read
from ._shared.files import reading
from ._shared.folders import visible_files
from .sandbox import python_tool
from .shell import shell_tool
from .workspace import Workspace

PROMPT = "You are a coding agent. Read a file before you edit it."
MAX_NAMES, MAX_NOTES_CHARS = 30, 32_000


def coding_agent(workspace: Workspace, model: str | Model | None = None) -> MiniAgent:
    folder = workspace.folder
    tools = [*workspace.tools, shell_tool(folder), python_tool(folder=folder)]
    return MiniAgent(coding_prompt(folder), model, max_tool_iters=20, tools=tools)


def coding_prompt(folder: Path) -> str:
    """Return the system prompt, with a small project's files and its notes from AGENTS.md."""
    folder = folder.resolve()
    names = list(islice(visible_files(folder), MAX_NAMES + 1))
    prompt = PROMPT + (f" The files: {', '.join(names)}" if 0 < len(names) <= MAX_NAMES else "")
    if not ((path := folder / "AGENTS.md").is_file() and may_read(path, folder)):
        return prompt
    with reading(path) as notes:
        if len(notes) > MAX_NOTES_CHARS or "\0" in notes:
            raise ValueError(f"it must be at most {MAX_NOTES_CHARS:,} characters of UTF-8 text")
        return f"{prompt}\n\n{hide_keys(notes.strip())}"
