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

from ..agent import Connection, Json, Message, Model, incoming, outgoing, pick

USAGE_NAMES = {"input": "prompt_tokens", "output": "completion_tokens", "total": "total_tokens"}


def responses(
    model: str | None = None, base_url: str | None = None, api_key: str | None = None, **fixed: Any
) -> Model:
    """Return a model. The arguments are OpenAILLM's, and options may be in either spelling."""
    connection = Connection(model, base_url, api_key, {"store": False, **fixed}, "responses")

    def respond(messages: list[Message], **options: Any) -> Message:
        server = connection.open()
        sent = outgoing(messages, server)
        for message, plain in zip(messages, sent, strict=True):
            plain |= pick(message, "output") if message.get("server") == server.name else {}
        response = server.post({"model": server.model, "messages": sent, **options}, respell)
        limit = respell(fixed | options).get("max_output_tokens")
        return incoming(as_completion(response, limit), server) | pick(response, "output")

    return respond


def respell(request: Json) -> Json:
    """Turn a request in Chat Completions' words into this API's."""
    options = {name: value for name, value in request.items() if name != "stream_options"}
    options["input"] = [item for each in options.pop("messages", []) for item in to_items(each)]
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


def to_items(message: Message) -> list[Json]:
    """Respell one message. Its "output" is the items that it came as, if from this server."""
    output = message.get("output", [])
    if message["role"] == "tool":
        result = {"call_id": message["tool_call_id"], "output": message["content"]}
        return [{"type": "function_call_output", **result}]
    asked = message.get("tool_calls", [])
    calls = [{"type": "function_call", "call_id": call["id"], **call["function"]} for call in asked]
    same_text = text_in(output, "output_text") == message.get("content", "")
    if output and same_text and len(of_type(output, "function_call")) == len(calls):
        # Nobody has edited it, so it goes back in its own order. Ids must all stay or all go.
        items = [calls.pop(0) if item["type"] == "function_call" else item for item in output]
        return [{key: item[key] for key in item if key != "id"} for item in items]
    text = [{"type": "message", **pick(message, "role", "content")}] if "content" in message else []
    return text + calls


def as_completion(response: Json, limit: int | None) -> Json:
    """Respell a response as Chat Completions would have sent it."""
    output, used = response.get("output") or [], response.get("usage") or {}
    calls = of_type(output, "function_call")
    message = {
        "content": text_in(output, "output_text"),
        "refusal": text_in(output, "refusal", field="refusal"),
        "reasoning": text_in(output, "summary_text") or text_in(output, "reasoning_text"),
        "tool_calls": [{"id": call.get("call_id"), "function": call} for call in calls],
    }
    reason = (response.get("incomplete_details") or {}).get("reason") or response["status"]
    if limit and (used.get("output_tokens") or 0) >= limit:  # llama.cpp says "completed" anyway.
        reason = "max_output_tokens"
    usage = {ours: used.get(f"{theirs}_tokens") for theirs, ours in USAGE_NAMES.items()}
    return response | {"choices": [{"message": message, "finish_reason": reason}], "usage": usage}


def of_type(items: list[Json], kind: str) -> list[Json]:
    return [item for item in items if item.get("type") == kind]


def text_in(output: list[Json], kind: str, field: str = "text") -> str:
    """Join the parts of one kind. Remarks on the way count only if there is no final answer."""
    final = [item for item in output if item.get("phase") == "final_answer"]
    items = final if final and kind == "output_text" else output
    lists = [item.get(key) or [] for item in items for key in ("summary", "content")]
    return "\n".join(part[field] for parts in lists for part in of_type(parts, kind))
