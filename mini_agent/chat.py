"""The chat that `mini-agent` opens: `run(line, reset=False)` in a loop, and a look inside."""

import io
import sys
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from typing import Any

from .agent import KNOWN_KEYS, AgentError, Message, MiniAgent, notice, pick, printable
from .extras._shared.messages import is_task
from .extras._shared.schema import dumps
from .extras.streaming import streaming
from .extras.workspace import Workspace

HELP = "/tools /messages /usage /diff /undo /reset. Ctrl-C stops a turn; exit or Ctrl-D leaves."


class Chat:
    """`piped_approvals` lets a piped line answer a request for approval."""

    def __init__(
        self, agent: MiniAgent, workspace: Workspace | None, piped_approvals: bool
    ) -> None:
        self.agent, self.workspace = agent, workspace
        self.interactive = sys.stdin.isatty()
        self.may_ask = self.interactive or piped_approvals
        self.changes = workspace.changes if workspace else []
        self.marks: list[int] = []  # For each turn, how many changes to files came before it.
        self.cleared: list[tuple[list[Message], list[int]]] = []  # What each /reset removed.

    def run(self, after_turn: Callable[[], None]) -> int:
        """Talk until the input ends. Return the exit status: 1 if a piped turn failed."""
        failed = False
        if self.interactive:
            with suppress(ImportError):  # Windows has no readline, and edits lines by itself.
                import readline  # noqa: F401
            notice(HELP)
        if sys.stdout.isatty():  # A pipe gets only final answers, never one that is then sent back.
            stream_replies(self.agent)
        while True:
            try:
                line = input("you> " if self.interactive else "").removeprefix("\ufeff").strip()
                if line.lower() in ("exit", "quit", "q"):
                    break
                try:
                    if line.startswith("/") and line[1:].isalpha():
                        print(printable(self.command(line)), flush=True)
                    elif line:
                        self.respond(line)
                finally:
                    after_turn()
            except EOFError:
                break
            except KeyboardInterrupt:
                if not self.interactive:
                    raise
                notice("\nStopped.")
            except AgentError as error:
                notice(f"Error: {error}")
                failed = True
        return int(failed and not self.interactive)

    def respond(self, line: str) -> None:
        self.marks.append(len(self.changes))
        keyboard = sys.stdin
        sys.stdin = keyboard if self.may_ask else io.StringIO()  # The next question is not a "yes".
        try:
            with redirect_stdout(sys.stderr):  # The trace goes there; the words go to stdout.
                answer = self.agent.run(line, reset=False)
        finally:
            sys.stdin = keyboard
        if not sys.stdout.isatty():
            print(printable(answer), flush=True)

    def command(self, line: str) -> str:
        agent = self.agent
        prompts = [index for index, message in enumerate(agent.messages) if is_task(message)]
        match line:
            case "/tools":
                return "\n".join(
                    f"{tool.name}: {tool.description}" for tool in agent.tools.values()
                )
            case "/messages":
                fields = ("role", "tool_call_id", "content", "tool_calls")
                return "\n".join(dumps(pick(message, *fields)) for message in agent.messages)
            case "/usage":
                return ", ".join(f"{count:,} {kind}" for kind, count in agent.usage.items())
            case "/diff":
                return (self.workspace and self.workspace.diff()) or "No file has been changed."
            case "/undo" if self.cleared and not prompts:
                restored, self.marks = self.cleared.pop()
                agent.messages += restored
                return f"Restored {len(restored)} messages."
            case "/undo" | "/reset" if not prompts:
                return "Removed 0 messages."
            case "/undo":
                if self.workspace and self.marks:
                    self.workspace.undo(keep=self.marks[-1])
                del self.marks[-1:]
                return self.cut(prompts[-1])
            case "/reset":
                self.cleared.append((agent.messages[prompts[0] :], self.marks))
                self.marks = []
                return self.cut(prompts[0])
        return HELP

    def cut(self, start: int) -> str:
        removed = len(self.agent.messages) - start
        del self.agent.messages[start:]
        return f"Removed {removed} messages."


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
