"""Measure a request, and cut its results to fit. `trim` and `compact` both need that."""

import math
from itertools import accumulate

from ... import AgentError, Function, Json, Message, Model
from ...agent import estimate, json_object, pick, shorten
from .._shared.messages import NEXT_PAGE

SHORTEST = 200  # Characters of a result that are always kept.


def size(messages: list[Message]) -> int:
    return sum(estimate(pick(message, "role", "content", "tool_calls")) for message in messages)


def room_for_talk(system: list[Message], options: Json, max_tokens: int) -> int:
    """Return what the system prompt and the tools leave of `max_tokens`."""
    own, tools = size(system), estimate(options["tools"]) if options.get("tools") else 0
    if own + tools >= max_tokens:
        parts = f"The system prompt is about {own:,} tokens, and the tools {tools:,}."
        raise AgentError(f"{parts} Shorten them, or raise the limit of {max_tokens:,}.")
    return max_tokens - own - tools


def cut_results(messages: list[Message], limit: int, options: Json) -> list[Message]:
    """Cut each result to `limit` characters. A page then says where the rest of it starts."""
    tools = [tool["function"] for tool in options.get("tools") or []]
    paged = [t["name"] for t in tools if "start_line" in t["parameters"].get("properties", {})]
    calls = {c["id"]: c["function"] for m in messages for c in m.get("tool_calls") or []}
    cut = []
    for message in messages:
        text, call = message.get("content") or "", calls.get(message.get("tool_call_id"), {})
        if (call or message.get("aside")) and len(text) > limit + 100:  # The note takes room too.
            more = NEXT_PAGE.search(text)
            short = shorten(text, limit) + (more[0] if more else "")
            if call.get("name") in paged and (lines := text.count("\n", 0, limit)):
                first = str((json_object(call["arguments"]) or {}).get("start_line"))
                line = max(int(first) if first.isdecimal() else 1, 1) + lines
                short = text[: text.rindex("\n", 0, limit)]
                short += f"\n\n[There is more. Call again with start_line={line}.]"
            message = message | {"content": short}
        cut.append(message)
    return cut


def cut_to_fit(messages: list[Message], room: int, options: Json) -> list[Message]:
    """Cut the results until all fits in `room`, or until they are as short as they may be."""
    limit, cut = max(room * 3, SHORTEST) + 1, messages
    while size(cut) > room and limit > SHORTEST:
        cut = cut_results(messages, limit := max(limit * 4 // 5, SHORTEST), options)
    return cut


def newest(messages: list[Message], room: int, begins: Function, step: int = 1) -> list[Message]:
    """Drop the oldest messages until the rest fit. The first must be one that `begins`.

    Dropping `step` tokens at a time keeps the request's start the same for several turns, and
    servers are much faster on a start that they have seen before.
    """
    gone = list(accumulate((size([message]) for message in messages), initial=0))
    excess = math.ceil((gone[-1] - room) / step) * step
    starts = (at for at, each in enumerate(messages) if gone[at] >= excess and begins(each))
    return messages[next(starts, len(messages)) :]


def send(llm: Model, sent: list[Message], talk: list[Message], room: int, options: Json) -> Json:
    """Ask the model. Its reply lists the results that went uncut. write_file needs to know."""
    if (excess := size(sent) - room) > 0:
        over = f"The prompt and the latest step are about {excess:,} tokens over the limit."
        raise AgentError(f"{over} Shorten the prompt, or raise max_tokens (--context).")
    uncut, reply = set(map(id, talk)), llm(sent, **options)
    # Inside `react`, a result travels as an aside that points back to it.
    results = [each.get("result", each) for each in sent if id(each) in uncut]
    ids = [each["tool_call_id"] for each in results if each["role"] == "tool"]
    inside = reply.get("saw_whole", ids)  # Another wrapper may have cut more.
    return reply | {"saw_whole": [each for each in ids if each in inside]}
