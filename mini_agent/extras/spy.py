"""See the exact request of each step, and what it added to the one before.

spy = Spy(local_model())
MiniAgent(model=spy).run("What is 17 * 23?")
spy.requests[0]  # The first request's body. In a notebook, `spy` draws them all.
"""

import json
from typing import Any

from ..agent import Function, Json, Message, Model, html_rows, in_scope, scoped
from ._shared.messages import shared_start


class Spy:
    """A model that keeps what is sent to the server, after every wrapper has had its say."""

    def __init__(self, llm: Model) -> None:
        self.llm = llm
        self.requests: list[Json] = []

    def __call__(self, messages: list[Message], **options: Any) -> Message:
        before = len(self.requests)
        watching = watched_by(lambda request, server: self.requests.append(request))
        reply: Message = watching.run(self.llm, messages, **options)
        if len(self.requests) == before:  # No server behind this model: keep what it was given.
            self.requests.append({"messages": list(messages), **options})
        return reply

    def added(self, index: int) -> list[Message]:
        """Return the messages of request `index`, from where it departs from the one before."""
        index = range(len(self.requests))[index]
        previous = messages_of(self.requests[index - 1]) if index else []
        messages = messages_of(self.requests[index])
        return messages[shared_start(previous, messages) :]

    def _repr_html_(self) -> str:
        rows = []
        for index, request in enumerate(self.requests):
            new, whole = self.added(index), messages_of(request)
            rows.append((f"request {index + 1}", f"{len(whole)} messages, {len(new)} new"))
            for message in new if index else []:  # In the first request, all are new.
                said = message.get("tool_calls") or message.get("content") or message
                rows.append((f"+ {message.get('role', 'item')}", str(said)))
            rows.append(("in full", json.dumps(request, indent=2, ensure_ascii=False, default=str)))
        return html_rows(rows)


def watched_by(watch: Function) -> Any:
    """Within `watched_by(watch).run(...)`, each request goes first to `watch(request, server)`."""
    return scoped(watchers=(*in_scope("watchers", ()), watch))


def messages_of(request: Json) -> list[Message]:
    return list(request.get("messages") or request["input"])  # The Responses API says "input".
