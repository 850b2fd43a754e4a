"""The terminal chat: `run(line, reset=False)` in a loop, and a few commands to look inside.

chat(MiniAgent(model="local", tools=[calculator]))
"""

import sys
from contextlib import redirect_stdout, suppress
from typing import Any
from unittest.mock import patch

from . import AgentError, Function, Message, MiniAgent, notice, printable
from .agent import current_turn, has_failed, in_notebook, pick, scoped
from .extras._shared.json_text import dumps
from .extras.workspace import Workspace
from .terminal import ask_afresh, read_message, writing_as_it_goes

HELP = "/tools /messages /usage /diff /undo /reset. Ctrl-C stops a turn; exit or Ctrl-D leaves."


def chat(
    agent: MiniAgent, project: Workspace | None = None, keep: Function = bool, asks: bool = False
) -> int:
    """Talk until the input ends. Return an exit status: 1 if a piped turn failed.

    /diff and /undo cover the files of `project`. `keep()` is called after each turn. In a pipe,
    the next line is the next prompt and never a "yes", unless `asks` is set.
    """
    failed, cleared = False, list[list[Message]]()  # `cleared` is what each /reset removed.
    if interactive := sys.stdin.isatty() or in_notebook():
        with suppress(ImportError):  # Windows has no readline, and edits lines by itself.
            import readline  # noqa: F401
        notice(HELP)
    ask = ask_afresh if interactive or asks else lambda *_: "nobody was there to approve it."
    while True:
        try:
            if (line := read_message("you> " * interactive)).lower() in ("exit", "quit", "q"):
                break
            try:
                if line.startswith("/") and line[1:].isalpha():
                    print(printable(command(line, agent, project, cleared)), flush=True)
                elif line:  # A pipe gets only final answers.
                    respond(line, agent, project, ask, streams=sys.stdout.isatty())
            finally:
                keep()
        except EOFError:
            break
        except KeyboardInterrupt:
            if not interactive:
                raise
            notice("\nStopped.")
        except AgentError as error:
            notice(f"Error: {error}")
            failed = True
    return int(failed and not interactive)


def respond(
    line: str, agent: MiniAgent, project: Any, ask: Function = ask_afresh, streams: bool = False
) -> None:
    llm = writing_as_it_goes(agent.llm) if streams else agent.llm
    try:  # The trace goes to stderr, and the words to stdout.
        with patch.object(agent, "llm", llm), redirect_stdout(sys.stderr):
            answer = scoped(ask_person=ask).run(agent.run, line, reset=False)
        print("" if streams else printable(f"{answer}\n"), end="", flush=True)
    finally:
        if project:  # A model may say that it made an edit, and have made none.
            names = {change.name for change in project.made_in(current_turn(agent.messages))}
            notice(f"Files changed by its edits: {', '.join(sorted(names)) or 'none'}.")


def command(
    line: str, agent: MiniAgent, project: Workspace | None, cleared: list[list[Message]]
) -> str:
    talk = [message for message in agent.messages if message["role"] != "system"]
    match line:
        case "/tools":
            return "\n".join(f"{name}: {tool.description}" for name, tool in agent.tools.items())
        case "/messages":
            fields = ("role", "tool_call_id", "content", "tool_calls", "summary")
            return "\n".join(dumps(pick(message, *fields)) for message in agent.messages)
        case "/usage":
            return ", ".join(f"{count:,} {kind}" for kind, count in agent.usage.items())
        case "/diff":
            return (project and project.diff()) or "No file has been changed."
        case "/undo" if cleared and not talk:
            agent.messages += (restored := cleared.pop())
            return f"Restored {len(restored)} messages."
        case "/undo":
            warning = take_back(talk := current_turn(talk), project)
        case "/reset":
            cleared += [talk] if talk else []
            warning = ""
        case _:
            return HELP
    del agent.messages[len(agent.messages) - len(talk) :]
    return f"Removed {len(talk)} messages.{warning}"


def take_back(turn: list[Message], project: Workspace | None) -> str:
    """Undo a turn's edits, or raise. Return a warning if there is more that cannot be undone."""
    failed = {each["tool_call_id"] for each in turn if has_failed(each)}
    calls = {c["id"]: c["function"]["name"] for each in turn for c in each.get("tool_calls") or []}
    if project and (changes := project.made_in(turn)):
        project.undo(keep=len(project.changes) - len(changes))
    elif any(calls[each] in ("edit_file", "write_file") for each in calls.keys() - failed):
        raise AgentError("This chat has no record of that turn's edits, so nothing is undone.")
    return " What a shell command did is not undone." * ("shell" in calls.values())
