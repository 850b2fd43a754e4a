"""The file behind `replay.recorded`: a header, then a line for each request and its reply.

A line holds only what its request added to the one before, so the file grows with the run.
"""

import json
import re
import threading
from pathlib import Path
from typing import Any

from ...agent import AgentError, Json, Message, Model, hide_keys, json_object, pick, trace
from ..files import has_content, reading, write_atomically
from .messages import shared_start

HEADER = {"format": "mini-agent recording", "version": 3}
# MiniAgent words the results of these tools, so they can change from one version to the next.
OUR_TOOLS = "calculator list_files search_files edit_file write_file shell run_python load_skill"
OUR_PROMPTS = re.compile(r'(?m)^\{"name": .*|\AYou are a coding agent\.(?s:.*)')  # react's; --code.


def recorder(path: str | Path, llm: Model) -> Model:
    if has_content(path):
        read(path)  # Refuses to replace a foreign file.
    previous: list[Message] = []
    writing = threading.Lock()

    def record(messages: list[Message], **options: Any) -> Message:
        nonlocal previous
        reply, request = llm(messages, **options), essence(messages, options)
        with writing:
            if not previous:
                write_atomically(path, json.dumps(HEADER) + "\n")
            kept = shared_start(previous, request["messages"])
            added = request["messages"][kept:]
            entry = {"kept": kept, "added": added, "options": request["options"], "reply": reply}
            with open(path, "a", encoding="utf-8") as file:
                file.write(hide_keys(json.dumps(entry)) + "\n")
            previous = request["messages"]
        return reply

    return record


def replayer(path: str | Path) -> Model:
    version, unused = read(path)
    comparable = dict if version == HEADER["version"] else without_our_wording
    taking = threading.Lock()

    def replay(messages: list[Message], **options: Any) -> Message:
        request = comparable(essence(messages, options))
        with taking:  # Threads may ask in another order than they did when it was recorded.
            for index, (asked, reply) in enumerate(unused):
                if comparable(asked) == request:
                    del unused[index]
                    for label, text in reply.get("notes", []):
                        trace(label, text)
                    return reply
        if not unused:
            raise AgentError(f"The recording {path} has no more replies. Record it again.")
        raise AgentError(f"{difference(comparable(unused[0][0]), request)} Record it again.")

    return replay


def difference(recorded: Json, request: Json) -> str:
    was, now = recorded["messages"], request["messages"]
    if was == now:
        return "The tools, temperature or format differ from the recording."
    at = shared_start(was, now)
    return f"Message {at + 1} differs from the recording: was {was[at:][:1]}, is {now[at:][:1]}."


def essence(messages: list[Message], options: Json) -> Any:
    """Return a copy of the parts of a request that decide the reply, without keys."""
    sent = [pick(each, "role", "content", "tool_calls", "tool_call_id") for each in messages]
    options = pick(options, "tools", "temperature", "response_format")
    return json.loads(hide_keys(json.dumps({"messages": sent, "options": options})))


def without_our_wording(request: Json) -> Json:
    """Leave out what MiniAgent itself wrote into a request, since an earlier version differs.

    That is the form of tool schemas, its prompts, errors, and its own tools' results. Files and
    searches are compared by their start, because version 1 did not read in pages.
    """
    messages = []
    names: Json = {}  # Each call's tool, by id.
    for message in request["messages"]:
        calls, text = message.get("tool_calls", []), str(message.get("content", ""))
        names |= {call["id"]: call["function"]["name"] for call in calls}
        if name := names.get(message.get("tool_call_id")):
            text = "" if name in OUR_TOOLS.split() or text.startswith("Error:") else text
            text = text[:1000] if name in ("read_local_file", "web_search") else text
        elif message["role"] == "system":
            text = OUR_PROMPTS.sub("", text)
        messages.append(message | {"content": json_object(text) or text})
    options = request["options"]
    tools = [tool["function"] for tool in options.get("tools", [])]
    outlines = [(tool["name"], tool["parameters"].get("required")) for tool in tools]
    return {"messages": messages, "options": (outlines, options.get("temperature"))}


def read(path: str | Path) -> tuple[int, list[tuple[Json, Message]]]:
    """Return the file's version, and each whole request with its reply."""
    with reading(path) as text:
        lines = [line for line in text.split("\n") if line.strip()] or ["null"]
        if len(lines) > 1 and not text.endswith("\n") and json_object(lines[-1]) is None:
            lines.pop()  # The recorder was stopped in the middle of a line.
        header, *entries = map(json.loads, lines)
        if header not in [HEADER | {"version": number} for number in (1, 2, 3)]:
            raise ValueError("it is not a MiniAgent recording of version 1, 2 or 3")
        messages: list[Message] = []
        pairs = []
        for entry in entries:
            match entry:
                case {"kept": int(), "added": list(), "options": dict(), "reply": dict()}:
                    messages = messages[: entry["kept"]] + entry["added"]
                    pairs.append(({"messages": messages, **pick(entry, "options")}, entry["reply"]))
                case _:
                    raise ValueError("an entry is damaged")
        return header["version"], pairs
