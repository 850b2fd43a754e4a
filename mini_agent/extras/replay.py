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

from ..agent import AgentError, Json, Message, Model, hide_keys, pick, printable
from . import has_content, reading, write_atomically
from .spy import shared_start

HEADER = {"format": "mini-agent recording", "version": 1}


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
    entries = iter(read(path) if has_content(path) or not llm else [])  # Refuses a foreign file.
    previous: list[Message] = []  # A line holds only what its request added to the one before.

    def record(messages: list[Message], **options: Any) -> Message:
        nonlocal previous
        assert llm
        reply, request = llm(messages, **options), essence(messages, options)
        if not previous:
            write_atomically(path, json.dumps(HEADER) + "\n")
        kept, previous = shared_start(previous, request["messages"]), request["messages"]
        entry = {
            "kept": kept,
            "added": previous[kept:],
            "options": request["options"],
            "reply": reply,
        }
        with open(path, "a", encoding="utf-8") as file:
            file.write(hide_keys(json.dumps(entry)) + "\n")
        return reply

    def replay(messages: list[Message], **options: Any) -> Message:
        nonlocal previous
        if (entry := next(entries, None)) is None:
            raise AgentError(f"The recording {path} has no more replies. Record it again.")
        request, previous = essence(messages, options), previous[: entry["kept"]] + entry["added"]
        if request["messages"] != previous:
            at = shared_start(previous, request["messages"])
            was, now = previous[at : at + 1], request["messages"][at : at + 1]
            raise AgentError(f"Message {at + 1} differs from the recording: was {was}, is {now}.")
        if request["options"] != entry["options"]:
            raise AgentError("The tools, temperature or format differ from the recording.")
        return dict(entry["reply"])

    return record if llm else replay


def essence(messages: list[Message], options: Json) -> Any:
    """Return a copy of the parts of a request that decide the reply, without keys."""
    request = {
        "messages": [pick(m, "role", "content", "tool_calls", "tool_call_id") for m in messages],
        "options": pick(options, "tools", "temperature", "response_format"),
    }
    return json.loads(hide_keys(json.dumps(request)))


def read(path: str | Path) -> list[Json]:
    with reading(path) as text:
        header, *entries = [json.loads(line) for line in text.split("\n") if line.strip()] or [None]
        if header != HEADER:
            raise ValueError("it is not a MiniAgent recording of version 1")
        for entry in entries:
            match entry:
                case {"kept": int(), "added": list(), "options": dict(), "reply": dict()}:
                    continue
            raise ValueError("an entry is damaged")
        return entries
