"""Measure a request, and cut its results to fit. `trim` and `compact` both need that."""

from ...agent import AgentError, Json, Message, estimate, json_object, pick, shorten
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
    limit, cut = room * 3, messages
    while (excess := size(cut) - room) > 0:
        if limit < SHORTEST:
            over = f"The prompt and the latest step are about {excess:,} tokens over the limit."
            raise AgentError(f"{over} Shorten the prompt, or raise max_tokens (--context).")
        cut, limit = cut_results(messages, limit, options), limit * 9 // 10
    return cut


def note_what_was_seen(reply: Message, sent: list[Message], originals: list[Message]) -> Message:
    """List in the reply the results that went whole. write_file needs to know."""
    uncut = set(map(id, originals))
    whole = [each["tool_call_id"] for each in sent if each["role"] == "tool" and id(each) in uncut]
    return {"saw_whole": whole} | reply
