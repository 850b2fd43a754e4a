"""The chat that `mini-agent` opens: `run(line, reset=False)` in a loop, and a look inside."""

import json
import sys
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from typing import Any

from .agent import KNOWN_KEYS, AgentError, Message, MiniAgent, pick, printable
from .extras import is_task, notice
from .extras.streaming import streaming

HELP = "/tools /messages /usage /undo /reset. Ctrl-C stops a turn; exit or Ctrl-D leaves."


def chat(agent: MiniAgent, after_turn: Callable[[], None]) -> None:
    interactive = sys.stdin.isatty()
    if interactive:
        with suppress(ImportError):  # Windows has no readline, and edits lines by itself.
            import readline  # noqa: F401
        notice(HELP)
    stream_replies(agent)
    while True:
        try:
            line = input("you> " if interactive else "").strip()
            if line.lower() in ("exit", "quit", "q"):
                return
            try:
                respond(agent, line)
            finally:
                after_turn()
        except EOFError:
            return
        except KeyboardInterrupt:
            notice("\nStopped.")
        except AgentError as error:
            notice(f"Error: {error}")


def respond(agent: MiniAgent, line: str) -> None:
    if line.startswith("/") and line[1:].isalpha():
        print(printable(command(agent, line)), flush=True)
    elif line:
        with redirect_stdout(sys.stderr):  # The trace goes there; the words go to stdout.
            agent.run(line, reset=False)


def command(agent: MiniAgent, line: str) -> str:
    match line:
        case "/tools":
            return "\n".join(f"{name}: {tool.description}" for name, tool in agent.tools.items())
        case "/messages":
            shown = [
                pick(m, "role", "tool_call_id", "content", "tool_calls") for m in agent.messages
            ]
            return "\n".join(json.dumps(message, ensure_ascii=False) for message in shown)
        case "/usage":
            return ", ".join(f"{count:,} {kind}" for kind, count in agent.usage.items())
        case "/undo" | "/reset":
            prompts = [index for index, message in enumerate(agent.messages) if is_task(message)]
            before = len(agent.messages)
            if prompts:
                del agent.messages[prompts[-1 if line == "/undo" else 0] :]
            return f"Removed {before - len(agent.messages)} messages."
    return HELP


def stream_replies(agent: MiniAgent) -> None:
    """Make the agent's model write to stdout as it goes, and end its line however it stops."""
    screen, held, wrote = sys.stdout, "", False

    def write(text: str) -> None:
        nonlocal held, wrote
        held += text
        # A key can arrive in pieces. Hold back what may be the start of one, so it can be hidden.
        starts = (key[:n] for key in KNOWN_KEYS for n in range(1, len(key)))
        if not any(map(held.endswith, starts)):
            print(printable(held), end="", file=screen, flush=True)
            held = ""
        wrote = True

    streamed = streaming(agent.llm, write)

    def whole_lines(messages: list[Message], **options: Any) -> Message:
        nonlocal wrote
        try:
            return streamed(messages, **options)
        finally:
            if wrote:
                write("\n")
            wrote = False

    agent.llm = whole_lines
