from pathlib import Path

import pytest
from loopback import completion, failure, tool_call
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from mini_agent import AgentError, MiniAgent, OpenAILLM
from mini_agent.extras.tracing import save_page, traced


@pytest.mark.parametrize("contents", [False, True])
def test_spans(server, agent, contents):
    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    calls = [tool_call("calculator", {"expression": e}) for e in ("1", "private", [])]
    server.play(completion(calls=calls), failure(400, "private"))
    with pytest.raises(AgentError):
        traced(agent, "private", provider=provider, contents=contents)
    first, *tools, last, run = spans = exporter.get_finished_spans()
    names = ["chat test-model", *["execute_tool calculator"] * 3, "chat test-model", "invoke_agent"]
    assert [span.name for span in spans] == names
    assert all(span.parent.span_id == run.context.span_id for span in spans[:-1])
    assert (
        first.attributes["gen_ai.usage.input_tokens"]
        == run.attributes["gen_ai.usage.input_tokens"]
        == 10
    )
    assert {span.attributes.get("error.type") for span in tools} == {
        None,
        "tool_error",
        "ValidationError",
    }
    assert last.attributes["error.type"] == "AgentError" and not run.status.is_ok
    assert {span.attributes["gen_ai.provider.name"] for span in spans} == {"openai"}
    ids = {message.get("tool_call_id") for message in agent.messages} - {None}
    assert {span.attributes["gen_ai.tool.call.id"] for span in tools} == ids
    assert first.attributes["gen_ai.response.finish_reasons"] == ("tool_call",)
    assert any("private" in span.to_json() for span in spans) == contents


@pytest.mark.parametrize(("prefix", "name"), [("gemini", "gcp.gemini"), ("mistral", "mistral_ai")])
def test_a_failed_request_names_its_provider_as_the_conventions_do(server, prefix, name):
    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    with pytest.raises(AgentError):
        traced(MiniAgent(model=OpenAILLM(prefix, server.url, "key")), "hi", provider=provider)
    spans = exporter.get_finished_spans()
    assert [span.attributes["gen_ai.provider.name"] for span in spans] == [name, name]


def test_the_page_is_the_notebook_view(server, agent):
    server.play("<script>")
    traced(agent, "go")
    save_page(agent, "run.html")
    page = Path("run.html").read_text(encoding="utf-8")
    assert agent._repr_html_() in page and "<script" not in page and "http:" not in page
