"""The chat that `mini-agent` opens: `run(line, reset=False)` in a loop, and a look inside."""

import io
import json
import sys
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from typing import Any

from .agent import KNOWN_KEYS, AgentError, Message, MiniAgent, notice, pick, printable
from .extras._shared.messages import is_task
from .extras.streaming import streaming

HELP = "/tools /messages /usage /undo /reset. Ctrl-C stops a turn; exit or Ctrl-D leaves."


def chat(agent: MiniAgent, after_turn: Callable[[], None], piped_approvals: bool = False) -> int:
    """Talk until the input ends. Return the exit status: 1 if a piped turn failed."""
    interactive, failed = sys.stdin.isatty(), False
    cleared: list[list[Message]] = []  # What each /reset removed, so that /undo can put it back.
    if interactive:
        with suppress(ImportError):  # Windows has no readline, and edits lines by itself.
            import readline  # noqa: F401
        notice(HELP)
    if sys.stdout.isatty():  # A pipe gets only final answers, never one that is then sent back.
        stream_replies(agent)
    while True:
        try:
            line = input("you> " if interactive else "").removeprefix("\ufeff").strip()
            if line.lower() in ("exit", "quit", "q"):
                break
            try:
                if line.startswith("/") and line[1:].isalpha():
                    print(printable(command(agent, line, cleared)), flush=True)
                elif line:
                    respond(agent, line, may_ask=interactive or piped_approvals)
            finally:
                after_turn()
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


def respond(agent: MiniAgent, line: str, may_ask: bool) -> None:
    keyboard = sys.stdin
    sys.stdin = keyboard if may_ask else io.StringIO()  # The next piped question is not a "yes".
    try:
        with redirect_stdout(sys.stderr):  # The trace goes there; the words go to stdout.
            answer = agent.run(line, reset=False)
    finally:
        sys.stdin = keyboard
    if not sys.stdout.isatty():
        print(printable(answer), flush=True)


def command(agent: MiniAgent, line: str, cleared: list[list[Message]]) -> str:
    prompts = [index for index, message in enumerate(agent.messages) if is_task(message)]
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
        case "/undo" if cleared and not prompts:
            agent.messages += (restored := cleared.pop())
            return f"Restored {len(restored)} messages."
        case "/undo" | "/reset":
            start = prompts[-1 if line == "/undo" else 0] if prompts else len(agent.messages)
            removed, agent.messages = agent.messages[start:], agent.messages[:start]
            if removed and line == "/reset":
                cleared.append(removed)
            return f"Removed {len(removed)} messages."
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
