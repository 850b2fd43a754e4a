"""Skills: instructions that the model loads only when it needs them.

    agent = MiniAgent(tools=[skills("skills")])

A skill is a folder with a SKILL.md, in the format that other agents use too:

    ---
    name: release-notes
    description: How we write release notes. Use it when asked for a changelog.
    ---
    Start with what a user must do to upgrade...

Every request pays for the system prompt. A skill costs only its description, until it is used.
"""

import re
from pathlib import Path

from ..agent import AgentError, MiniAgent, Tool, may_read
from ._shared.files import reading
from ._shared.optional import needs

with needs("skills"):
    import yaml

HEADING = re.compile(r"\s*---[ \t]*\n(.*?)\n---", re.DOTALL)  # The part between the dashes.
MAX_HEADING_CHARS = 10_000


def skills(folder: str | Path) -> Tool:
    """Return a tool that lists the skills in `folder` in its description, and loads one."""
    root, readers, listing = Path(folder).resolve(), {}, []
    for path in sorted(root.glob("*/SKILL.md")):
        if may_read(path, root):
            name, description = read_heading(path)
            if name in readers:
                raise AgentError(f"Two skills in {folder} are named {name!r}.")
            readers[name] = MiniAgent(base_dir=path.parent).tools["read_local_file"]
            listing.append(f"- {name}: {description}")
    if not readers:
        raise AgentError(f"{folder} has no skills. Each is a folder with a SKILL.md in it.")

    def load_skill(name: str, file: str = "SKILL.md", start_line: int = 1) -> str:
        if name not in readers:
            raise LookupError(f"the skills are {', '.join(readers)}")
        text: str = readers[name](filepath=file, start_line=start_line)
        return text

    about = "Read a skill's instructions, or a file that they name, before a task that it covers."
    return Tool.of(load_skill, description="\n".join([about, *listing]))


def read_heading(path: Path) -> tuple[str, str]:
    """Return a skill's name and description."""
    with reading(path) as text:
        heading = HEADING.match(text[:MAX_HEADING_CHARS])
        try:
            fields = yaml.safe_load(heading[1]) if heading else None
        except yaml.YAMLError as error:
            raise ValueError(f"its heading is not valid YAML ({error})") from None
        match fields:
            case {"name": str(name), "description": str(description)}:
                return name, " ".join(description.split())
        raise ValueError("it must start with a name and a description, between two lines of ---")
