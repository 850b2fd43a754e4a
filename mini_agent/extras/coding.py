"""The coding agent of `mini-agent --code`: an ordinary MiniAgent, with a prompt and seven tools."""

import os
from itertools import islice
from pathlib import Path

from ..agent import MiniAgent, Model, hide_keys, may_read
from .files import reading
from .sandbox import python_tool
from .shell import shell_tool
from .workspace import Workspace
from .workspace.finding import project_files

PYTHON = "python" if os.name == "nt" else "python3"
PROMPT = f"""You are a coding agent. Read a file before you edit it. To fix a bug, run its test \
with `{PYTHON} FILE`, edit the code, and run the test again."""
MAX_NAMES, MAX_NOTES_CHARS = 30, 32_000


def coding_agent(workspace: Workspace, model: str | Model | None = None) -> MiniAgent:
    folder = workspace.folder
    tools = [*workspace.tools, shell_tool(folder), python_tool(folder=folder)]
    return MiniAgent(coding_prompt(folder), model, max_tool_iters=20, tools=tools, base_dir=folder)


def coding_prompt(folder: Path) -> str:
    """Return the system prompt, with a small project's files and its notes from AGENTS.md."""
    names = list(islice(project_files(folder, []), MAX_NAMES + 1))
    prompt = PROMPT + f"\nThe files: {', '.join(names)}" * (0 < len(names) <= MAX_NAMES)
    places = (at / "AGENTS.md" for at in [folder, *folder.parents])  # The nearest one counts.
    if not (path := next(filter(Path.is_file, places), None)):
        return prompt
    with reading(path) as notes:
        if not may_read(path, path.parent):
            raise ValueError("it is a link to a hidden file, or to one outside its folder")
        if len(notes) > MAX_NOTES_CHARS or "\0" in notes:
            raise ValueError(f"it must be at most {MAX_NOTES_CHARS:,} characters of UTF-8 text")
        return f"{prompt}\n\n{hide_keys(notes.strip())}"
