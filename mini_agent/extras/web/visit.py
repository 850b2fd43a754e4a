"""One visitor's agent. It works in a thread, so that the page can watch, stop and answer it."""

import copy
import threading
import time
from itertools import takewhile
from typing import Any

from ...agent import AgentError, Function, Json, Message, MiniAgent, in_thread, printable, scoped
from .._shared.json_text import dumps
from ..conversation import load
from ..spy import Spy


class Visit:
    def __init__(self, agent: MiniAgent) -> None:
        if isinstance(getattr(agent.llm, "__self__", None), Visit):
            raise AgentError("new_agent must make a new agent each time, or visitors share one.")
        self.agent, self.llm, agent.llm = agent, agent.llm, self.ask_model
        for tool in agent.tools.values():
            tool.parallel = False  # One step is one message.
        self.busy, self.stopped, self.error = threading.Lock(), False, ""
        self.chosen: tuple[int, int] | None = None  # The message in the editor, and which call.
        self.requests: dict[Any, list[Json]] = {}  # Under the "asked_at" of the reply to them.
        self.question, self.answers = "", dict[str, bool]()

    def run(self, prompt: str) -> None:
        for _message in self.agent.steps(prompt.strip() or None, reset=False):
            if self.stopped:
                break

    def step(self, prompt: str) -> None:
        next(self.agent.steps(prompt.strip() or None, reset=False), None)

    def edit(self, text: str) -> None:
        """Rewrite the chosen message, drop what rested on it, and run on."""
        if not (self.chosen and text.strip()):
            raise AgentError("Press Edit beside a message, and give it some text.")
        (at, number), messages = self.chosen, self.agent.messages
        message: Any = copy.deepcopy(messages[at]) | {"edited": True}
        # The results of a reply's other calls stay, because a finished call never runs again.
        kept = list(takewhile(lambda later: later["role"] == "tool", messages[at + 1 :]))
        if calls := message.get("tool_calls"):
            calls.append(calls.pop(number))  # Its new result will come last, so it does too.
            calls[-1]["function"]["arguments"], self.chosen = text, (at, -1)
            kept = [result for result in kept if result["tool_call_id"] != calls[-1]["id"]]
        else:
            message["content"] = text
        # After a new system prompt, the first prompt is asked again.
        messages[at:] = [message, *(messages[1:2] if message["role"] == "system" else kept)]
        if len(messages) > 1 or message["role"] != "system":
            self.run("")

    def choose(self, at: int, number: int) -> tuple[str, str]:
        """Return a message's text, and the request of the step that it belongs to."""
        self.chosen, rest = (at, number), self.agent.messages[at:]
        texts = [call["function"]["arguments"] for call in rest[0].get("tool_calls") or []]
        reply = next((message for message in rest if message["role"] == "assistant"), {})
        sent = self.requests.get(reply.get("asked_at"), "None was sent from this page.")
        text = texts[number] if texts else str(rest[0]["content"])
        return printable(text), printable(dumps(sent, indent=2, default=str))

    def open(self, path: str) -> None:
        load(self.agent, path)
        self.chosen = None

    def stop(self) -> None:
        self.stopped = True

    def answer(self, question: str, verdict: bool) -> None:
        self.answers.setdefault(question, verdict)

    def start(self, job: Function) -> bool:
        """Begin a job in the background, unless one is under way."""

        def work() -> None:
            try:
                scoped(ask_person=self.ask_person).run(job)
            except Exception as error:
                self.error = str(error) or repr(error)
            finally:
                self.busy.release()

        if free := self.busy.acquire(blocking=False):
            self.stopped, self.error = False, ""
            threading.Thread(target=work, daemon=True).start()
        return free

    def ask_model(self, messages: list[Message], **options: Any) -> Message:
        """Wrap the model, to keep its requests and its time, and to stop waiting for it at Stop."""
        spy, now = Spy(self.llm), time.time()
        self.requests[now] = spy.requests
        reply = in_thread(lambda: spy(list(messages), **options))
        while not reply.done():
            if self.stopped:
                raise AgentError("Stopped before the model replied.")
            time.sleep(0.01)
        return dict(reply.result(), asked_at=now, seconds=round(time.time() - now, 1))

    def ask_person(self, name: str, arguments: Json, preview: str) -> bool:
        """Questions are numbered, so that a yes to one can never count for the next."""
        text = f"{len(self.answers) + 1}. {name} {dumps(arguments, default=str)}\n{preview}"
        self.question = question = printable(text).strip()
        while question not in self.answers and not self.stopped:
            time.sleep(0.05)
        self.question = ""
        return self.answers.setdefault(question, False)
