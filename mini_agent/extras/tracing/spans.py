"""Run an agent under OpenTelemetry spans.

    traced(agent, "What is 17 * 23?")      invoke_agent
                                             chat gpt-6-luna
                                             execute_tool calculator
                                             chat gpt-6-luna

A span is a named stretch of time with attributes. The names follow OpenTelemetry's GenAI
conventions, so that any tracing tool can draw them. Spans go nowhere until you set an exporter.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

from ... import Failure, Json, Message, MiniAgent, Tool, hide_keys
from ...agent import in_scope, one_thread_at_a_time, pick, total_usage
from .._shared.json_text import dumps
from .._shared.optional import needs
from .._shared.wrapping import around
from ..spy import watched_by

PROVIDER_NAMES = {"gemini": "gcp.gemini", "mistral": "mistral_ai"}  # As the conventions spell them.
TOKEN_LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens")  # One, by three names.


def traced(
    agent: MiniAgent,
    prompt: str | None = None,
    reset: bool = True,
    *,
    provider: Any = None,
    contents: bool = False,
) -> str:
    """Do `agent.run(prompt, reset)` under spans. Text is recorded only with `contents=True`."""
    with needs("tracing"):
        from opentelemetry.trace import SpanKind, StatusCode, get_tracer

    tracer, llm = get_tracer("mini_agent", tracer_provider=provider), agent.llm
    replies: list[Message] = []
    providers = ["custom"]  # The last is the one that was asked most recently.

    @contextmanager
    def span(title: str, kind: SpanKind = SpanKind.INTERNAL) -> Iterator[Any]:
        quiet: Json = {"record_exception": False, "set_status_on_exception": False}
        with tracer.start_as_current_span(title, kind=kind, **quiet) as current:
            try:
                yield current
            except BaseException as error:
                fail(current, type(error).__name__, str(error))
                raise
            finally:
                name = PROVIDER_NAMES.get(providers[-1], providers[-1])
                record(current, {"operation.name": title.split()[0], "provider.name": name})

    def fail(current: Any, kind: str, text: str) -> None:  # An error's text can quote a message.
        current.set_attribute("error.type", kind)
        current.set_status(StatusCode.ERROR, hide_keys(text) if contents else None)

    def record_text(current: Any, name: str, value: Any) -> None:
        record(current, {name: hide_keys(dumps(value))} if contents else {})

    def traced_llm(messages: list[Message], **options: Any) -> Message:
        def on_request(request: Json, server: Any) -> None:
            providers.append(server.provider)
            current.update_name(f"chat {request['model']}")
            for name, value in pick(request, "model", "temperature", *TOKEN_LIMITS).items():
                record(current, {f"request.{'max_tokens' if 'tokens' in name else name}": value})

        with span("chat", SpanKind.CLIENT) as current:
            record_text(current, "input.messages", [in_parts(m) for m in messages if contents])
            reply: Message = watched_by(on_request).run(llm, messages, **options)
            replies.append(reply)
            record(whole_run, tokens(replies))  # A running total, so a run that fails has it too.
            providers.append(reply.get("provider", "custom"))
            reason = "tool_call" if reply.get("tool_calls") else "stop"
            record(current, {"response.model": reply.get("model", "unknown"), **tokens([reply])})
            record(current, {"response.finish_reasons": [reason]})
            record_text(current, "output.messages", [in_parts(reply) | {"finish_reason": reason}])
            return reply

    def traced_tool(tool: Tool) -> Tool:
        def call(arguments: Json) -> Any:
            with span(f"execute_tool {tool.name}") as current:
                call_id = in_scope("results", [{}])[-1].get("tool_call_id", "")
                record(current, {"tool.name": tool.name, "tool.call.id": call_id})
                record_text(current, "tool.call.arguments", arguments)
                result = tool.invoke(tool.check(arguments))
                record_text(current, "tool.call.result", str(result))
                if isinstance(result, Failure):
                    fail(current, "tool_error", result)
                return result

        # `call` checks the arguments inside the span, so that a bad one shows. `dict` lets all by.
        return around(tool, call, validate=dict)

    tools = {name: traced_tool(tool) for name, tool in agent.tools.items()}
    standing_in = patch.multiple(agent, llm=traced_llm, tools=tools)
    with one_thread_at_a_time(agent), standing_in, span("invoke_agent") as whole_run:
        return agent.run(prompt, reset)


def record(span: Any, attributes: Json) -> None:
    span.set_attributes({f"gen_ai.{name}": value for name, value in attributes.items()})


def tokens(replies: list[Message]) -> Json:
    read, written, _ = total_usage(replies).values()
    return {"usage.input_tokens": read, "usage.output_tokens": written}


def in_parts(message: Message) -> Json:
    """Respell a message the way the conventions want it."""
    text = message.get("content")
    parts = [{"type": "text", "content": text}] if text else []
    if message.get("role") == "tool":
        parts = [{"type": "tool_call_response", "id": message["tool_call_id"], "response": text}]
    for call in message.get("tool_calls") or []:
        parts.append({"type": "tool_call", "id": call.get("id"), **call["function"]})
    return {"role": message.get("role", "assistant"), "parts": parts}
