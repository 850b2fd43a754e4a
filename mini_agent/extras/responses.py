"""A model on OpenAI's Responses API, where its strongest models can reason while they use tools.

    agent = MiniAgent(model=responses("gpt-6-astra", reasoning_effort="high"))

An API is only a spelling of the same loop. This one has a flat list of items for messages:

    Chat Completions                           Responses
    {"role": "user", "content": "Hi"}          the same
    {"role": "assistant", "tool_calls": [c]}   {"type": "function_call", "call_id": "c1", ...}
    {"role": "tool", "content": "391", ...}    {"type": "function_call_output", "output": "391"}
    nothing                                    {"type": "reasoning", "encrypted_content": "..."}

So this file translates each way, and the loop never knows. The provider is told to store nothing.
Its reasoning comes to us sealed, rides along in the message, and goes back with the next request.
"""

from typing import Any

from ..agent import (
    BadReply,
    Connection,
    Json,
    Message,
    Model,
    cause_of,
    hide_keys,
    outgoing,
    pick,
    tidy,
)


def responses(
    model: str | None = None,
    base_url: str | None = None,
    api_key: str | None = None,
    **options: Any,
) -> Model:
    """Return a model. The arguments are OpenAILLM's, and options may be in either spelling."""
    connection = Connection(model, base_url, api_key, respell({"store": False, **options}))

    def respond(messages: list[Message], **more: Any) -> Message:
        server = connection.open()
        items = []
        for message, plain in zip(messages, outgoing(messages, server), strict=True):
            ours = message.get("server") == server.name
            items += to_items(plain, message.get("output", []) if ours else [])
        # "text" and "reasoning" each hold several options, so the two sets must be merged.
        merged = respell(pick(connection.options, "text", "reasoning") | more)
        response = server.post("responses", {"model": server.model, "input": items, **merged})
        return to_message(response, server)

    return respond


def respell(options: Json) -> Json:
    """Turn Chat Completions' options into this API's."""
    options = dict(options)
    if tools := options.get("tools"):  # Without "strict": False, no parameter is optional.
        options["tools"] = [flat(tool, strict=False) for tool in tools]
    if isinstance(options.get("tool_choice"), dict):
        options["tool_choice"] = flat(options["tool_choice"])
    if form := options.pop("response_format", None):
        options["text"] = options.get("text", {}) | {"format": flat(form)}
    if effort := options.pop("reasoning_effort", None):
        options["reasoning"] = options.get("reasoning", {}) | {"effort": effort}
    for name in options.keys() & {"max_tokens", "max_completion_tokens"}:
        options["max_output_tokens"] = options.pop(name)
    return options


def flat(nested: Json, **defaults: Any) -> Json:
    """Turn {"type": "function", "function": {"name": ...}} into {"type": ..., "name": ...}."""
    kind = nested["type"]
    return {"type": kind, **defaults, **nested[kind]} if kind in nested else nested


def to_items(message: Message, output: list[Json]) -> list[Json]:
    """Respell one message. `output` is the items that it came as, if it came from this server."""
    if message["role"] == "tool":
        result = {"call_id": message["tool_call_id"], "output": message["content"]}
        return [{"type": "function_call_output", **result}]
    calls = [
        {"type": "function_call", "call_id": call["id"], **call["function"]}
        for call in message.get("tool_calls", [])
    ]
    same_text = text_in(output, "output_text") == message.get("content", "")
    if output and same_text and len(of_type(output, "function_call")) == len(calls):
        # Nobody has edited it, so it goes back in its own order. Ids must all stay or all go.
        items = [calls.pop(0) if item["type"] == "function_call" else item for item in output]
        return [{key: item[key] for key in item if key != "id"} for item in items]
    text = [{"type": "message", **pick(message, "role", "content")}] if "content" in message else []
    return text + calls


def to_message(response: Json, server: Connection) -> Message:
    """Turn a response into a message. Only a whole reply gets through."""
    output = response.get("output") or []
    if refusal := text_in(output, "refusal", field="refusal"):
        raise BadReply(hide_keys(f"{server.name} refused: {refusal}"))
    if response.get("status") != "completed":
        why = (response.get("incomplete_details") or {}).get("reason")
        why = why or cause_of(response.get("error")) or response.get("status")
        raise BadReply(hide_keys(f"{server.name} was cut off ({why}); ask for less."))
    calls = of_type(output, "function_call")
    used = response.get("usage") or {}
    reply = {
        "role": "assistant",
        "content": text_in(output, "output_text") or None,
        "tool_calls": [{"id": call.get("call_id"), "function": call} for call in calls],
        "reasoning": text_in(output, "summary_text") or text_in(output, "reasoning_text"),
        "output": output,
        "usage": {
            "prompt_tokens": used.get("input_tokens"),
            "completion_tokens": used.get("output_tokens"),
            "total_tokens": used.get("total_tokens"),
        },
    }
    about = {"provider": server.provider, "server": server.name, **pick(response, "model")}
    return tidy(reply | about, [])


def of_type(items: list[Json], kind: str) -> list[Json]:
    return [item for item in items if item.get("type") == kind]


def text_in(output: list[Json], kind: str, field: str = "text") -> str:
    """Join the parts of one kind. Remarks on the way count only if there is no final answer."""
    final = [item for item in output if item.get("phase") == "final_answer"]
    items = final if final and kind == "output_text" else output
    parts = [
        part for item in items for key in ("summary", "content") for part in item.get(key) or []
    ]
    return "".join(part[field] for part in of_type(parts, kind))
