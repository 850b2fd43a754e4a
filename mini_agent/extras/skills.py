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
from contextlib import suppress
from pathlib import Path

from ..agent import AgentError, Failure, Tool, may_read, notice, read_local_file, scoped
from ._shared.optional import needs
from .files import reading

with needs("skills"):
    import yaml

HEADING = re.compile(r"\s*---[ \t]*\n(.*?)\n---", re.DOTALL)  # The part between the dashes.
# "description: Use when: ..." is the commonest slip. YAML wants quotes around a colon.
BARE_COLON = re.compile(r"""^(\w+): +([^'"\n|>].*:.*)$""", re.MULTILINE)
MAX_HEADING_CHARS = 10_000


def skills(folder: str | Path) -> Tool:
    """Return a tool that lists the skills in `folder` in its description, and loads one."""
    homes, listing, problems = {}, [], []
    for path in sorted(Path(folder).glob("[!.]*/SKILL.md")):
        try:
            name, description = read_heading(path)
            if name in homes:
                raise AgentError(f"{path} is a second skill named {name!r}.")
        except AgentError as error:  # One bad skill must not cost the others.
            notice(f"A skill is left out. {error}")
            problems.append(str(error))
            listing.append(f"- {path.parent.name}: (it is there, but cannot be loaded)")
            continue
        if description:
            homes[name] = path.parent.resolve()  # Installers link a skill's folder into place.
            listing.append(f"- {name}: {description}")
    if not homes:
        why = " ".join(problems) or "Each is a folder with a SKILL.md in it."
        raise AgentError(f"{folder} has no skills for a model. {why}")

    def load_skill(name: str, file: str = "SKILL.md", start_line: int = 1) -> str:
        if name not in homes:
            raise LookupError(f"the skills are {', '.join(homes)}")
        text: str = scoped(base_dir=homes[name]).run(read_local_file, file, start_line)
        is_start = (file, start_line) == ("SKILL.md", 1) and not isinstance(text, Failure)
        # It gets no line of its own, so that the page's lines keep their numbers.
        return f"[This skill's folder is {homes[name]}] {text}" if is_start else text

    about = "Read a skill's instructions, or a file that they name, before a task that it covers."
    return Tool.of(load_skill, description="\n".join([about, *listing]))


def read_heading(path: Path) -> tuple[str, str]:
    """Return a skill's name and description, which is empty if the model is not to use it."""
    with reading(path) as text:
        if not may_read(path, path.parent.resolve()):
            raise ValueError("it is a link that leads out of its folder")
        heading = found[1] if (found := HEADING.match(text[:MAX_HEADING_CHARS])) else ""
        for attempt in (heading, BARE_COLON.sub(r"\1: >\n  \2", heading)):
            with suppress(yaml.YAMLError):
                match fields := yaml.safe_load(attempt):
                    case {"name": str(name), "description": str(description)}:
                        hidden = fields.get("disable-model-invocation") is True
                        return name, "" if hidden else " ".join(description.split())
        raise ValueError("it must start with a name and a description, in YAML between two ---")
