"""See the exact request of each step, and what it added to the one before.

spy = Spy(local_model())
MiniAgent(model=spy).run("What is 17 * 23?")
spy.requests[0]  # The first request's body. In a notebook, `spy` draws them all.
"""

import json
from typing import Any

from ..agent import Json, Message, Model, html_block, html_row


class Spy:
    """A model that keeps what is sent to the server, after every wrapper has had its say."""

    def __init__(self, llm: Model) -> None:
        self.llm = llm
        self.requests: list[Json] = []

    def __call__(self, messages: list[Message], **options: Any) -> Message:
        outer = options.pop("on_request", None)  # Tracing listens in the same way.
        before = len(self.requests)

        def on_request(request: Json) -> None:
            self.requests.append(request)
            if outer:
                outer(request)

        reply = self.llm(messages, **options, on_request=on_request)
        if len(self.requests) == before:  # No server behind this model: keep what it was given.
            self.requests.append({"messages": list(messages), **options})
        return reply

    def added(self, index: int) -> list[Message]:
        """Return the messages of request `index`, from where it departs from the one before."""
        index = range(len(self.requests))[index]
        previous = self.requests[index - 1]["messages"] if index else []
        messages: list[Message] = self.requests[index]["messages"]
        return messages[shared_start(previous, messages) :]

    def _repr_html_(self) -> str:
        rows = []
        for index, request in enumerate(self.requests):
            new, whole = self.added(index), request["messages"]
            rows.append(html_row(f"request {index + 1}", f"{len(whole)} messages, {len(new)} new"))
            for message in new if index else []:  # In the first request, all are new.
                said = message.get("tool_calls") or message["content"]
                rows.append(html_row(f"+ {message['role']}", str(said)))
            rows.append(
                html_row("in full", json.dumps(request, indent=2, ensure_ascii=False, default=str))
            )
        return html_block(rows)


def shared_start(first: list[Message], second: list[Message]) -> int:
    """Count the messages at the start of two lists that are the same."""
    differing = (
        index for index, pair in enumerate(zip(first, second, strict=False)) if pair[0] != pair[1]
    )
    return next(differing, min(len(first), len(second)))
