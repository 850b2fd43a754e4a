"""Rewrite a conversation for a model that knows nothing of tool messages."""

from collections.abc import Callable, Iterator

from ...agent import Json, Message, json_object
from .._shared.messages import aside

# Given a thought, and {"name": ..., "arguments": {...}} or {"answer": ...}, return a step's text.
WriteStep = Callable[[str, Json], str]


def retell(messages: list[Message], write_step: WriteStep) -> Iterator[Message]:
    """Each step becomes the model's own text, and each result the user's next line."""
    asked = {}  # Each call waits here, by id, to go just before its result.
    for message in messages:
        for call in message.get("tool_calls") or []:
            arguments = json_object(call["function"]["arguments"]) or {}
            action = {"name": call["function"]["name"], "arguments": arguments}
            asked[call["id"]] = write_step(message.get("content") or "", action)
        if message["role"] == "tool":
            yield {"role": "assistant", "content": asked[message["tool_call_id"]]}
            yield aside(f"Result: {message['content']}") | {"result": message}
        elif message["role"] != "assistant":
            yield message
        elif not message.get("tool_calls"):
            step = write_step(message.get("reasoning") or "", {"answer": message["content"]})
            yield {"role": "assistant", "content": step}
