import json

import pytest
from conftest import results, shared
from loopback import failure
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from pydantic import BaseModel

from mini_agent import AgentError, MiniAgent, OpenAILLM
from mini_agent.cli import main
from mini_agent.extras.conversation import load, save
from mini_agent.extras.recovery import fallback
from mini_agent.extras.responses import responses
from mini_agent.extras.spy import Spy
from mini_agent.extras.streaming import streaming
from mini_agent.extras.tracing import traced
from mini_agent.extras.typed import ask

REASONING = {"type": "reasoning", "id": "rs", "summary": [], "encrypted_content": "sealed"}
CALL = {"type": "function_call", "call_id": "c1", "name": "calculator"}
CALL["arguments"] = '{"expression": "6*7"}'


def said(text, **fields):
    content = [{"type": "output_text", "text": text}]
    return {"type": "message", "role": "assistant", "content": content, **fields}


def response(*output, repeats_output=True, **fields):
    usage = {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15}
    body = {"status": "completed", "output": output, "usage": usage} | fields

    def reply(request):
        events = []
        for index, item in enumerate(output):
            delta = {"type": "response.output_text.delta", "output_index": index}
            text = "".join(part["text"] for part in item.get("content", []))
            events += [delta | {"delta": letter} for letter in text]
            events.append({"type": "response.output_item.done", "item": item})
        last = body if repeats_output else body | {"output": None}
        events.append({"type": f"response.{body['status']}", "response": last})
        stream = "".join(f"data: {json.dumps(event)}\n\n" for event in events)
        return 200, stream if request.get("stream") else body

    return reply


@pytest.fixture(autouse=True)
def rules(server):
    def check(request):
        assert request["store"] is False
        assert not {"messages", "stream_options", "response_format", "reasoning_effort"} & {
            *request
        }
        assert all(tool["name"] and tool["strict"] is False for tool in request.get("tools", []))
        assert not any("id" in item for item in request["input"])
        calls, outputs = (
            [item["call_id"] for item in request["input"] if item["type"] == kind]
            for kind in ("function_call", "function_call_output")
        )
        assert calls == outputs

    server.check = check


def test_reasoning_is_carried_between_steps_and_through_a_saved_file(server):
    server.play(response(REASONING, said("Hm.", phase="commentary"), CALL), response(said("42")))
    model = responses("gpt-6-luna", reasoning_effort="high", max_tokens=99)
    next((first := MiniAgent(model=model)).steps("6*7?"))
    save(first, "chat.json")
    load(agent := MiniAgent(model=(spy := Spy(model))), "chat.json")
    assert traced(agent) == "42" and agent.usage["prompt_tokens"] == 20
    request = server.requests[1]
    assert (request["reasoning"], request["max_output_tokens"]) == ({"effort": "high"}, 99)
    reasoning, remark, call, result = request["input"][2:]
    assert (reasoning["encrypted_content"], remark["phase"]) == ("sealed", "commentary")
    assert (call, result["output"]) == (CALL, "42") and "sealed" in spy._repr_html_()


def test_an_edited_reply_goes_back_as_edited(server):
    server.play(response(REASONING, said("old")), response(said("ok")))
    (agent := MiniAgent(model="responses:m")).run("hi")
    agent.messages[-1]["content"] = "new"
    agent.run("more", reset=False)
    assert server.requests[1]["input"][2]["content"] == "new"


def test_streaming_and_a_fallback_to_chat_completions(server, other):
    server.play(response(REASONING, said("Hm."), CALL), failure(402, "broke"))
    other.play("42")
    pieces = []
    model = fallback("responses:m", OpenAILLM("spare", other.url))
    assert MiniAgent(model=streaming(model, pieces.append)).run("6*7?") == "42"
    assert pieces == [*"Hm.", "42"] and "sealed" not in str(other.requests)


def test_a_typed_answer_and_the_command(server, capsys):
    class Total(BaseModel):
        dollars: int

    server.play(response(said('{"dollars": 4}')), response(said("Hello.")))
    assert ask(MiniAgent(model=responses(), tools=[]), "go", Total).dollars == 4
    assert set(server.requests[0]["text"]["format"]) == {"type", "name", "schema", "strict"}
    assert main(["hi", "--model", "responses:gpt-6-astra"]) == 0
    assert capsys.readouterr().out.endswith("Hello.\n")
    assert server.requests[1]["model"] == "gpt-6-astra"


@pytest.mark.parametrize("wrap", [lambda llm: llm, lambda llm: streaming(llm, len)])
def test_each_ending_is_told_apart(server, wrap):
    agent = MiniAgent(model=wrap(responses(max_tokens=6)))
    server.play(response(said("Total: 12"), said("3 are left."), repeats_output=False))
    assert agent.run("go") == "Total: 12\n3 are left."
    server.play(response(status="failed", error={"code": "server_error", "message": "Oops"}))
    with pytest.raises(AgentError, match="failed .*Oops server_error.*try again"):
        agent.run("go")
    server.play(response(said("It is"), usage={"output_tokens": 6}))
    with pytest.raises(AgentError, match="cut off"):
        agent.run("go")


def test_an_answer_after_commentary_streams_once(server):
    server.play(response(said("Hm.", phase="commentary"), said("42", phase="final_answer")))
    pieces = []
    assert MiniAgent(model=streaming(responses(), pieces.append)).run("go") == "42"
    assert "".join(pieces) == "Hm.\n42"


def test_it_gets_the_repairs_that_chat_completions_gets(server):
    form = {"type": "json_schema", "json_schema": {"name": "a", "schema": {}}}
    server.play(failure(400, "text.format is not supported"))
    server.play(failure(400, "bad call", code="tool_use_failed"), response(said("{}")))
    assert responses()([{"role": "user", "content": "go"}], response_format=form)["content"] == "{}"
    assert server.requests[-1]["text"]["format"] == {"type": "json_object"}
    assert "bad call" in server.requests[-1]["input"][-1]["content"]


def test_its_token_limit_is_in_the_span(server):
    provider, spans = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(spans))
    server.play(response(said("ok")))
    traced(MiniAgent(model=responses(max_tokens=99)), "go", provider=provider)
    assert spans.get_finished_spans()[0].attributes["gen_ai.request.max_tokens"] == 99


RECORDED = {
    "openai-reasoning-parallel-calls": 2,
    "openai-stream-commentary-call": 1,
    "openai-stream-incomplete-mid-call": "cut off .max_output_tokens",
    "openai-incomplete-reasoning-only": "cut off .max_output_tokens",
    "openai-refusal": "refused: I'm sorry",
    "openai-400-orphan-reasoning": "required following item",
}


@pytest.mark.parametrize(("name", "outcome"), RECORDED.items())
def test_recording(server, name, outcome):
    recording = json.loads(shared(f"responses/{name}.json").read_bytes())
    server.play((recording["status"], recording["body"]), response(said("done")))
    agent = MiniAgent(model=streaming(responses(), len) if recording["stream"] else responses())
    if isinstance(outcome, str):
        with pytest.raises(AgentError, match=outcome):
            agent.run("hi")
    else:
        assert agent.run("hi") == "done" and len(results(agent)) == outcome
        assert server.requests[1]["input"][2]["encrypted_content"]
