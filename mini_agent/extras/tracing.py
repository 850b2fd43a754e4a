"""See what a run did: as OpenTelemetry spans, or as one HTML page.

    traced(agent, "What is 17 * 23?")      invoke_agent
    save_page(agent, "run.html")             chat gpt-6-luna
                                             execute_tool calculator
                                             chat gpt-6-luna

A span is a named stretch of time with attributes. The names follow OpenTelemetry's GenAI
conventions, so that any tracing tool can draw them. Spans go nowhere until you set an exporter.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..agent import (
    ON_REQUEST,
    Connection,
    Failure,
    Json,
    Message,
    MiniAgent,
    Tool,
    hide_keys,
    json_object,
    pick,
    setting,
    to_html,
    total_usage,
)
from ._shared.files import has_content, reading, write_atomically
from ._shared.optional import needs
from ._shared.schema import dumps

PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><title>MiniAgent run</title>
<meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<body style="font:15px/1.5 system-ui,sans-serif;max-width:55em;margin:2em auto;padding:0 1em">
<h1>MiniAgent run</h1>{}</body></html>
"""
PROVIDER_NAMES = {"gemini": "gcp.gemini", "mistral": "mistral_ai"}  # As the conventions spell them.
CLAIMING = threading.Lock()


def save_page(agent: MiniAgent, path: str | Path) -> None:
    """Write the conversation as a page that needs no network, drawn as a notebook draws it."""
    check_page(path)
    write_atomically(path, PAGE.format(to_html(agent.messages)))


def check_page(path: str | Path) -> None:
    """Refuse to replace a file that is not one of our pages."""
    if has_content(path):
        with reading(path) as text:
            if "<title>MiniAgent run</title>" not in text:
                raise ValueError("it is not a MiniAgent page")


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
        from opentelemetry import trace

    tracer = trace.get_tracer("mini_agent", tracer_provider=provider)
    replies: list[Message] = []
    providers = ["custom"]  # The last is the one that was asked most recently.
    claimed: list[str] = []

    @contextmanager
    def span(operation: str, kind: Any = trace.SpanKind.INTERNAL) -> Iterator[Any]:
        quiet: Json = {"record_exception": False, "set_status_on_exception": False}
        with tracer.start_as_current_span(operation, kind=kind, **quiet) as current:
            current.set_attribute("gen_ai.operation.name", operation)
            try:
                yield current
            except BaseException as error:
                fail(current, type(error).__name__, str(error))
                raise
            finally:
                name = PROVIDER_NAMES.get(providers[-1], providers[-1])
                current.set_attribute("gen_ai.provider.name", name)

    def fail(current: Any, kind: str, text: str) -> None:  # An error's text can quote a message.
        current.set_attribute("error.type", kind)
        current.set_status(trace.StatusCode.ERROR, hide_keys(text) if contents else None)

    def record(current: Any, name: str, value: Any) -> None:
        if contents:
            current.set_attribute(f"gen_ai.{name}", hide_keys(dumps(value)))

    def traced_llm(messages: list[Message], **options: Any) -> Message:
        with span("chat", trace.SpanKind.CLIENT) as current:
            record(current, "input.messages", [in_parts(m) for m in messages if contents])

            def on_request(request: Json, server: Connection) -> None:
                providers.append(server.provider)
                current.update_name(f"chat {request['model']}")
                for name, value in pick(request, "model", "temperature", "max_tokens").items():
                    current.set_attribute(f"gen_ai.request.{name}", value)

            with setting(ON_REQUEST, (*ON_REQUEST.get(), on_request)):
                replies.append(reply := llm(messages, **options))
            providers.append(reply.get("provider", "custom"))
            current.set_attribute("gen_ai.response.model", reply.get("model", "unknown"))
            current.set_attributes(token_attributes([reply]))
            reason = "tool_call" if reply.get("tool_calls") else "stop"
            current.set_attribute("gen_ai.response.finish_reasons", [reason])
            record(current, "output.messages", [in_parts(reply) | {"finish_reason": reason}])
            return reply

    def id_of_call(name: str, arguments: Json) -> str:
        """A tool is not told its call's id, so find the call that it has been given."""
        reply = next(each for each in reversed(agent.messages) if each["role"] == "assistant")
        with CLAIMING:
            for call in reply.get("tool_calls") or []:
                asked = call["function"]["name"], json_object(call["function"]["arguments"])
                if asked == (name, arguments) and call["id"] not in claimed:
                    claimed.append(call["id"])
                    return str(call["id"])
        return ""

    def traced_tool(tool: Tool) -> Tool:
        def call(**arguments: Any) -> Any:
            with span("execute_tool") as current:
                current.update_name(f"execute_tool {tool.name}")
                current.set_attribute("gen_ai.tool.name", tool.name)
                current.set_attribute("gen_ai.tool.call.id", id_of_call(tool.name, arguments))
                record(current, "tool.call.arguments", arguments)
                result = tool(**arguments)
                record(current, "tool.call.result", str(result))
                if isinstance(result, Failure):
                    fail(current, "tool_error", str(result))
                return result

        unchecked = Tool(tool.name, tool.description, {}, call, tool.parallel)
        unchecked.parameters = tool.parameters  # The tool checks inside the span, so errors show.
        return unchecked

    with agent.guards.one_run_at_a_time(), span("invoke_agent") as run:
        llm, tools = agent.llm, agent.tools
        agent.llm, agent.tools = traced_llm, {name: traced_tool(tools[name]) for name in tools}
        try:
            return agent.run(prompt, reset)
        finally:
            agent.llm, agent.tools = llm, tools
            run.set_attributes(token_attributes(replies))


def token_attributes(replies: list[Message]) -> dict[str, int]:
    usage = total_usage(replies)
    return {
        "gen_ai.usage.input_tokens": usage["prompt_tokens"],
        "gen_ai.usage.output_tokens": usage["completion_tokens"],
    }


def in_parts(message: Message) -> Json:
    """Respell a message the way the conventions want it."""
    text = message.get("content")
    parts = [{"type": "text", "content": text}] if text else []
    if message.get("role") == "tool":
        parts = [{"type": "tool_call_response", "id": message["tool_call_id"], "response": text}]
    for call in message.get("tool_calls") or []:
        parts.append({"type": "tool_call", "id": call.get("id"), **call["function"]})
    return {"role": message.get("role", "assistant"), "parts": parts}
