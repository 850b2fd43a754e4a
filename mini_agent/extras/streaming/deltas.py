"""Put a streamed reply back together. The server sends it in fragments, called deltas:

{"content": "Let me"}  {"content": " check."}
{"tool_calls": [{"index": 0, "id": "c1", "function": {"name": "add", "arguments": '{"a'}}]}
{"tool_calls": [{"index": 0, "function": {"arguments": '": 5}'}}]}
"""

import json
from collections.abc import Callable, Iterable

import openai

from ...agent import Json, cause_of, json_object, pick, text_of


def assemble(chunks: Iterable[Json], on_text: Callable[[str], object]) -> Json:
    """Build the response that the server would have sent in one piece."""
    completion, ending, message = Json(), Json(), Json()
    fragments, logprobs = list[Json](), list[Json]()
    texts, reasons = Json(), []
    for chunk in chunks:
        completion |= pick(chunk, "usage", "model")  # Usage is a running total: keep the last.
        for choice in chunk.get("choices") or []:
            delta = choice.get("delta") or {}
            for field in pick(delta, "content", "refusal", "reasoning", "reasoning_content"):
                texts.setdefault(field, []).append(text_of(delta[field]))
            on_text(text_of(delta.get("content")))
            logprobs += (choice.get("logprobs") or {}).get("content") or []
            fragments += delta.get("tool_calls") or []
            for detail in delta.get("reasoning_details") or []:
                add_detail(message.setdefault("reasoning_details", []), detail)
            message |= pick(delta, "extra_content")
            reasons.append(choice.get("finish_reason"))
            if reasons[-1] and not ending:
                ending = pick(choice, "finish_reason", "native_finish_reason", "error")
    # A broken stream looks like a short one, except that it never says why it finished.
    # Some servers give "" as the reason. That counts only if the last chunk alone has it.
    blank_ending = reasons[-1:] == [""] and reasons.count("") == 1
    if not ending and not blank_ending:
        raise openai.OpenAIError("the stream broke off before the reply was finished")
    message |= {field: "".join(pieces) for field, pieces in texts.items()}
    message["tool_calls"] = join_calls(fragments)
    ending |= {"logprobs": {"content": logprobs}} if logprobs else {}
    return completion | {"choices": [{**ending, "message": message}]}


def assemble_response(events: Iterable[Json], on_text: Callable[[str], object]) -> Json:
    """The Responses API is simpler: its last event repeats the response, on most servers."""
    items, last = [], None
    for event in events:
        match event.get("type"):
            case "response.output_text.delta":
                place = event.get("item_id"), event.get("output_index"), event.get("content_index")
                on_text("\n" * (last not in (None, place)) + event["delta"])
                last = place  # Each separate text starts a line, as in the whole reply.
            case "response.output_item.done":
                items.append(event["item"])
            case "response.completed" | "response.incomplete" | "response.failed":
                return {**event["response"], "output": event["response"].get("output") or items}
            case "error":
                raise openai.OpenAIError(cause_of(event))
    raise openai.OpenAIError("the stream broke off before the reply was finished")


def join_calls(fragments: list[Json]) -> list[Json]:
    """Sort fragments into calls. `index` alone won't do: it can be missing, or always 0."""
    calls: list[Json] = []
    latest: dict[int | None, Json] = {}
    for fragment in fragments:
        function, call = fragment.get("function") or {}, latest.get(fragment.get("index"))
        if not call or starts_another(fragment, call):
            calls.append(call := {"pieces": [], "function": {}})
        latest[fragment.get("index")] = latest[None] = call
        call |= {key: fragment[key] for key in ("id", "extra_content") if fragment.get(key)}
        call["function"]["name"] = function.get("name") or call["function"].get("name")
        piece = function.get("arguments") or ""
        call["pieces"].append(piece if isinstance(piece, str) else json.dumps(piece))
    for call in calls:
        call["function"]["arguments"] = "".join(call.pop("pieces"))
    return calls


def starts_another(fragment: Json, call: Json) -> bool:
    if call.get("id") and fragment.get("id") not in (None, "", call["id"]):
        return True
    # With no new id to go by, it takes a name that comes after this call's arguments are whole.
    function = fragment.get("function") or {}
    named = function.get("name") and (function.get("arguments") or not fragment.get("id"))
    return bool(named) and json_object("".join(call["pieces"])) is not None


def add_detail(details: list[Json], detail: Json) -> None:
    """OpenRouter's reasoning blocks are cut into fragments too, and must go back whole."""
    same = details and pick(details[-1], "type", "index") == pick(detail, "type", "index")
    if same and "data" not in detail:  # Encrypted blocks come whole.
        texts = pick(detail, "text", "summary")
        joined = {key: details[-1].get(key, "") + text for key, text in texts.items()}
        details[-1] |= pick(detail, *detail) | joined
    else:
        details.append(detail)
