"""The chat that `mini-agent` opens: `run(line, reset=False)` in a loop, and a look inside."""

import sys
from collections.abc import Callable
from contextlib import redirect_stdout, suppress

from .agent import AgentError, Message, MiniAgent, current_turn, has_failed, notice, pick, printable
from .extras._shared.json_text import dumps
from .extras.workspace import Workspace
from .terminal import ask_afresh, read_message, writing_as_it_goes

HELP = "/tools /messages /usage /diff /undo /reset. Ctrl-C stops a turn; exit or Ctrl-D leaves."


class Chat:
    def __init__(self, agent: MiniAgent, workspace: Workspace | None = None) -> None:
        self.agent, self.workspace = agent, workspace
        self.changes = workspace.changes if workspace else []
        self.marks: list[int] = []  # For each turn, how many changes to files came before it.
        self.cleared: list[tuple[list[Message], list[int]]] = []  # What each /reset removed.

    def run(self, after_turn: Callable[[], None], piped_approvals: bool) -> int:
        """Talk until the input ends. Return the exit status: 1 if a piped turn failed."""
        failed, interactive = False, sys.stdin.isatty()
        if interactive:
            with suppress(ImportError):  # Windows has no readline, and edits lines by itself.
                import readline  # noqa: F401
            notice(HELP)
        elif not piped_approvals:  # The next line is the next question, and never a "yes".
            self.agent.ask_person = lambda *question: "nobody was there to approve it."
        if streams := sys.stdout.isatty():  # A pipe gets only final answers.
            self.agent.llm = writing_as_it_goes(self.agent.llm)
        while True:
            try:
                line = read_message("you> " if interactive else "")
                if line.lower() in ("exit", "quit", "q"):
                    break
                try:
                    if line.startswith("/") and line[1:].isalpha():
                        print(printable(self.command(line)), flush=True)
                    elif line:
                        self.respond(line, print_answer=not streams)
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

    def respond(self, line: str, print_answer: bool = True) -> None:
        self.agent.ask_person = self.agent.ask_person or ask_afresh
        self.marks.append(len(self.changes))
        try:
            with redirect_stdout(sys.stderr):  # The trace goes there; the words go to stdout.
                answer = self.agent.run(line, reset=False)
            if print_answer:
                print(printable(answer), flush=True)
        finally:
            if self.workspace:  # A model may say that it made an edit, and have made none.
                names = dict.fromkeys(each.name for each in self.changes[self.marks[-1] :])
                notice(f"Files changed by its edits: {', '.join(names) or 'none'}.")

    def command(self, line: str) -> str:
        agent = self.agent
        talk = [message for message in agent.messages if message["role"] != "system"]
        match line:
            case "/tools":
                return "\n".join(f"{n}: {tool.description}" for n, tool in agent.tools.items())
            case "/messages":
                fields = ("role", "tool_call_id", "content", "tool_calls", "summary")
                return "\n".join(dumps(pick(message, *fields)) for message in agent.messages)
            case "/usage":
                return ", ".join(f"{count:,} {kind}" for kind, count in agent.usage.items())
            case "/diff":
                return (self.workspace and self.workspace.diff()) or "No file has been changed."
            case "/undo" if self.cleared and not talk:
                restored, self.marks = self.cleared.pop()
                agent.messages += restored
                return f"Restored {len(restored)} messages."
            case "/undo":
                return self.undo(current_turn(talk))
            case "/reset":
                self.cleared += [(talk, self.marks)] if talk else []
                self.marks = []
                return self.remove(talk)
        return HELP

    def undo(self, turn: list[Message]) -> str:
        failed = {each["tool_call_id"] for each in turn if has_failed(each)}
        calls = [call for each in turn for call in each.get("tool_calls") or []]
        names = {call["function"]["name"] for call in calls if call["id"] not in failed}
        if not self.marks and names & {"edit_file", "write_file"}:
            raise AgentError("That turn's edits were made before this start, so nothing is undone.")
        if self.workspace and self.marks:
            self.workspace.undo(keep=self.marks[-1])
        del self.marks[-1:]
        ran_commands = any(call["function"]["name"] == "shell" for call in calls)
        return self.remove(turn) + " What a shell command did is not undone." * ran_commands

    def remove(self, last: list[Message]) -> str:
        del self.agent.messages[len(self.agent.messages) - len(last) :]
        return f"Removed {len(last)} messages."
