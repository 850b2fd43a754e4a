"""Save a conversation and pick it up later. `agent.messages` is all there is to save.

{"format": "mini-agent conversation", "version": 1, "messages": [...]}
"""

import json
from pathlib import Path
from typing import Any, Literal

import pydantic

from ..agent import Failure, Message, MiniAgent, has_failed, hide_keys
from ._shared.json_text import dumps
from .files import has_content, reading, write_atomically

HEADER = {"format": "mini-agent conversation", "version": 1}


class SavedCall(pydantic.BaseModel):
    id: str
    function: dict[Literal["name", "arguments"], str] = pydantic.Field(min_length=2)


class SavedSummary(pydantic.BaseModel):
    text: pydantic.StrictStr
    kept: int = pydantic.Field(ge=0, strict=True)


class SavedMessage(pydantic.BaseModel):
    role: Literal["system", "user", "assistant", "tool"]
    content: str | list[Any] | None = None
    reasoning: str | None = None
    tool_calls: list[SavedCall] | None = None
    tool_call_id: str | None = None
    usage: dict[str, Any] | None = None
    notes: list[tuple[str, str]] = []
    summary: SavedSummary | None = None


def save(agent: MiniAgent, path: str | Path) -> None:
    """Write the conversation. An existing file is replaced only if it is a conversation too."""
    if has_content(path):
        read(path)
    # JSON has one kind of text, so a Failure needs a field.
    messages = [each | {"failed": True} if has_failed(each) else each for each in agent.messages]
    write_atomically(path, hide_keys(dumps({**HEADER, "messages": messages}, indent=1)) + "\n")


def load(agent: MiniAgent, path: str | Path) -> None:
    """Replace the agent's conversation. Continue it with `agent.run(prompt, reset=False)`."""
    agent.messages = read(path)
    for message in agent.messages:
        if message["role"] == "tool" and message.pop("failed", False):
            message["content"] = Failure(message["content"])


def read(path: str | Path) -> list[Message]:
    with reading(path) as text:
        match json.loads(text):
            case {"format": "mini-agent conversation", "version": 1, "messages": list(messages)}:
                check(pydantic.TypeAdapter(list[SavedMessage]).validate_python(messages))
                return messages
            case {"format": "mini-agent conversation", "version": version} if version != 1:
                raise ValueError(f"it has version {version!r}, and this MiniAgent reads version 1")
        raise ValueError("it is not a MiniAgent conversation")


def check(messages: list[SavedMessage]) -> None:
    """Refuse now what every provider would refuse later."""
    waiting: set[str | None] = set()
    for number, message in enumerate(messages, 1):
        if message.content is None and not message.tool_calls:
            raise ValueError(f"message {number} has no content")
        if message.role == "tool" and message.tool_call_id in waiting:
            waiting.remove(message.tool_call_id)
        elif message.role == "tool" or waiting:
            raise ValueError(f"the calls and their results do not match at message {number}")
        else:
            waiting = {call.id for call in message.tool_calls or []}
