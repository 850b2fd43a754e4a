"""Run an agent without a model. A model is only a function, so anything can stand in for one.

scripted(call("calculator", expression="6 * 7"), "It is 42.")  # Replies that you write.
recorded("run.jsonl", llm)  # A real model, recorded...
recorded("run.jsonl")       # ...and replayed, with no key and no network.
human()                     # You.
"""

import copy
import json
from pathlib import Path
from typing import Any

from ..agent import AgentError, Json, Message, Model, in_scope, printable
from ._shared.recording import essence, recorder, replayer


def call(name: str, arguments: str | None = None, /, **values: Any) -> Message:
    """Make a reply that asks for one tool, from keywords or from raw (even broken) JSON."""
    function = {"name": name, "arguments": arguments or json.dumps(values)}
    return {"role": "assistant", "content": None, "tool_calls": [{"function": function}]}


def scripted(*replies: str | Message | BaseException) -> Model:
    """Play the replies in order. A string is an answer, and an exception is raised."""
    remaining = iter(replies)

    def play(messages: list[Message], **options: Any) -> Message:
        reply = next(remaining, AgentError(f"The script ran out after {len(replies)} replies."))
        if isinstance(reply, BaseException):
            raise reply
        message = {"content": reply} if isinstance(reply, str) else copy.deepcopy(reply)
        return {"role": "assistant", **message}

    return play


def human() -> Model:
    """Be the model: read each request, then type a tool call or the answer."""

    def ask(messages: list[Message], tools: list[Json] | None = None, **options: Any) -> Message:
        in_scope("stop_ticking", bool)()
        functions = [tool["function"] for tool in tools or []]
        for part in [*functions, *essence(messages, {})["messages"]]:
            print(printable(json.dumps(part, ensure_ascii=False)))
        try:
            while not (line := input('Type an answer, or TOOL {"argument": ...}: ').strip()):
                pass
        except EOFError:
            raise AgentError("Nobody is there to play the model.") from None
        name, _, arguments = line.partition(" ")
        if any(function["name"] == name for function in functions):
            return call(name, arguments)
        return {"role": "assistant", "content": line}

    return ask


def recorded(path: str | Path, llm: Model | None = None) -> Model:
    """Record `llm` to a file, or with no `llm` replay that file, checking every request."""
    return recorder(path, llm) if llm else replayer(path)
