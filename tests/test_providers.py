import json
import os
import threading
from contextlib import nullcontext

import openai
import pytest
from conftest import results, shared
from loopback import calling, check, completion, failure, step, tool_call
from pydantic import BaseModel

from mini_agent import AgentError, MiniAgent, OpenAILLM, Tool
from mini_agent.agent import PRIVATE, PROVIDERS, find_provider, hide_keys
from mini_agent.extras.local.weights import cache_folder
from mini_agent.extras.react import react
from mini_agent.extras.recovery import fallback
from mini_agent.extras.replay import call, scripted
from mini_agent.extras.streaming import streaming
from mini_agent.extras.typed import ask

KEY = "sk-test-0123456789abcdef"


def test_no_key_says_how_to_set_one_and_how_to_do_without():
    with pytest.raises(AgentError, match='OPENAI_API_KEY.*model="local"'):
        MiniAgent().run("hi")


@pytest.mark.parametrize(
    ("name", "url", "model"),
    [
        ("openai", "https://api.openai.com/v1", "gpt-6-luna"),
        ("gemini", "https://generativelanguage.googleapis.com/v1beta/openai/", "gemini-3.8-flash"),
        ("anthropic", "https://api.anthropic.com/v1/", "claude-haiku-4-5"),
        ("groq", "https://api.groq.com/openai/v1", "openai/gpt-oss-120b"),
        ("deepseek", "https://api.deepseek.com", "deepseek-flash"),
        ("mistral", "https://api.mistral.ai/v1", "mistral-small-latest"),
        ("openrouter", "https://openrouter.ai/api/v1", "openrouter/auto"),
    ],
)
def test_the_only_key_picks_the_provider(monkeypatch, name, url, model):
    monkeypatch.setenv(f"{name.upper()}_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_BASE_URL", "")
    assert find_provider(None) == find_provider(name) == (name, model, url, KEY)
    assert find_provider("ollama:qwen3:4b") == (
        "ollama",
        "qwen3:4b",
        "http://localhost:11434/v1",
        "",
    )


def test_openais_key_and_headers_stay_home(server, other, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Secret: {KEY}\nAuthorization: Bearer {KEY}")
    monkeypatch.setenv("GROQ_API_KEY", "groq-key-123")
    monkeypatch.setitem(PROVIDERS, "groq", (other.url, "m"))
    other.play("a", "b")
    MiniAgent(model=OpenAILLM(base_url=other.url)).run("hi")
    MiniAgent(model="groq").run("hi")
    assert KEY not in str(other.headers)
    assert other.headers[1]["authorization"] == "Bearer groq-key-123"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_key_corrected_in_dotenv_is_used_and_never_shown(server, agent, tmp_path, encoding):
    url = f"OPENAI_BASE_URL={server.url}\r\n"
    (tmp_path / ".env").write_text(f"{url}OPENAI_API_KEY={KEY}\r\n", encoding=encoding)
    server.play(failure(401, f"Incorrect key {KEY}"), "ok")
    with pytest.raises(AgentError, match=r"\[key hidden\].*check the API key"):
        agent.run("hi")
    (tmp_path / ".env").write_text(f"{url}OPENAI_API_KEY=corrected-key # new", encoding=encoding)
    assert agent.run() == "ok"
    assert server.headers[1]["authorization"] == "Bearer corrected-key"


def test_one_agents_failure_does_not_break_anothers_request(server, llm):
    connection = llm.connection.open()  # One thread has got this far...
    server.play(failure(401, "no"), "Hello.")
    with pytest.raises(AgentError, match="401"):  # ...when another's request fails.
        llm([{"role": "user", "content": "Hi"}])
    request = {"model": "m", "messages": [{"role": "user", "content": "Hi"}]}
    assert connection.post(request)["choices"]


def test_a_key_in_a_tool_result_is_hidden(monkeypatch, tmp_path, capsys):
    monkeypatch.setenv("GROQ_API_KEY", KEY)
    (tmp_path / "notes.txt").write_text(KEY)
    agent = MiniAgent(model=scripted(call("read_local_file", filepath="notes.txt"), "ok"))
    agent.run("hi")
    assert KEY not in str(agent.messages) + capsys.readouterr().out


def test_bad_settings_are_named(tmp_path):
    for url in ("localhost:8080", "http://localhost:port/v1"):
        with pytest.raises(AgentError, match="base URL"):
            find_provider("m", url)
    with pytest.raises(AgentError, match="Copy it again"):
        find_provider("m", api_key="“sk-1”")
    (tmp_path / ".env").write_text("A=1", encoding="utf-16")
    with pytest.raises(AgentError, match="UTF-8"):
        MiniAgent()


def test_the_default_request(server, monkeypatch):
    monkeypatch.delenv("OPENAI_MODEL")
    server.play("a", "b")
    MiniAgent(temperature=0).run("lone \ud800")
    MiniAgent(tools=[]).run("hi")
    first, second = server.requests
    assert (first["model"], first["reasoning_effort"], first["temperature"]) == (
        "gpt-6-luna",
        "none",
        0,
    )
    assert set(second) == {"model", "messages"}
    assert "stainless" not in str(server.headers)


def test_a_refused_field_is_fixed_once_and_for_all(server):
    server.play(
        failure(400, "Function tools with reasoning_effort are not supported for X"),
        failure(400, "Unsupported value", param="temperature"),
        calling("calculator", expression="1"),
        "ok",
    )
    assert MiniAgent(temperature=0.8).run("hi") == "ok"
    for request in server.requests[2:]:
        assert request["reasoning_effort"] == "none" and "temperature" not in request


@pytest.mark.parametrize(
    "says", ["decimal above maximum value", "should be less than or equal to 2"]
)
def test_a_temperature_out_of_range_is_an_error_and_not_dropped(server, llm, says):
    server.play(failure(400, says, param="temperature"), "ok")
    with pytest.raises(AgentError, match=says):
        MiniAgent(model=llm, temperature=7).run("hi")
    MiniAgent(model=llm, temperature=0).run("hi")
    assert [request["temperature"] for request in server.requests] == [7, 0]


def test_a_key_given_in_code_does_not_follow_a_setting_to_another_provider(monkeypatch):
    monkeypatch.setenv("OPENAI_MODEL", "gemini")
    with pytest.raises(AgentError, match="Whose is this api_key"):
        find_provider(None, api_key=KEY)
    assert find_provider("gemini", api_key=KEY)[3] == KEY


def test_react_where_there_is_only_json_object(server, llm):
    server.play(failure(400, "This response_format type is unavailable now"), step("ok"))
    assert MiniAgent(model=react(llm)).run("hi") == "ok"
    assert server.requests[1]["response_format"] == {"type": "json_object"}


@pytest.mark.parametrize(
    ("reply", "says"),
    [
        (failure(400, "gemma does not support tools"), "react"),
        (failure(400, "Function tools with reasoning_effort are not supported"), "react"),
        (failure(404, "no such model"), "no such model.*model's name"),
        (failure(429, "You exceeded your current quota"), "check your quota"),
        ((400, [{"error": {"message": "API key not valid"}}]), "not valid.*check the API key"),
        ((422, {"detail": [{"loc": ["body", "x"], "msg": "Extra inputs"}]}), "x Extra inputs"),
        ((200, {"error": {"message": "upstream died"}}), "upstream died"),
        ((200, "<html>\nSign in</html>"), "Sign in"),
        ((200, {"choices": [None]}), "empty"),
        (completion("half an ans", finish="length"), "cut off"),
        (completion("half", finish="content_filter"), "content_filter"),
        (completion(calls=[tool_call("calculator", "")], finish="length"), "cut off"),
        (completion(refusal="I won't"), "refused: I won't"),
        (completion(" \n"), "empty"),
        (completion("half", finish="model_context_window_exceeded"), "cut off"),
        (completion("half", finish="abort"), "cut off"),
        (completion("<think>Never finished"), "empty"),
        (completion('{"name": "calculator", "arguments": {"expression": "1"}}'), "react"),
        (completion('OK.\n```json\n{"name": "calculator", "parameters": {}}\n```'), "react"),
        (completion('<tool_call>{"arguments": {}, "name": "web_search"}</tool_call>'), "react"),
        (failure(404, "This model is only supported in v1/responses"), "responses:NAME"),
    ],
)
def test_a_failure_is_one_line_with_its_cause(server, agent, reply, says):
    server.otherwise = reply
    with pytest.raises(AgentError, match=says) as raised:
        agent.run("hi")
    assert "\n" not in str(raised.value) and len(agent.messages) == 2


def test_stopped_silent_and_busy_servers(server, closed_port):
    with pytest.raises(AgentError, match="server is running") as raised:
        MiniAgent(model=OpenAILLM("m", closed_port.replace("//", "//me:pass@"), max_retries=0)).run(
            "hi"
        )
    assert "pass" not in str(raised.value)
    server.play(lambda request: threading.Event().wait(1), failure(503, ""), failure(429, ""), "ok")
    with pytest.raises(AgentError, match="timed out"):
        MiniAgent(model=OpenAILLM(timeout=0.1)).run("hi")
    assert len(server.requests) == 1
    assert MiniAgent().run("hi") == "ok"


@pytest.mark.parametrize("finish", ["stop", "", "tool_calls"])
def test_odd_calls_are_tidied(server, agent, finish):
    calls = [
        {
            "id": call_id,
            "index": 0,
            "function": {"name": "calculator", "arguments": {"expression": str(n)}},
        }
        for n, call_id in enumerate(["", "", "same", "same", None])
    ]
    server.play(*[completion(calls=calls, finish=finish)] * 2, "ok")
    agent.run("hi")
    assert results(agent) == list("01234") * 2


def test_reasoning_state_goes_back_only_to_its_author(server, other, llm, capsys):
    state = dict.fromkeys(PRIVATE, "state")
    signed = tool_call("calculator", {"expression": "1"}) | {"extra_content": "signature"}
    server.check = lambda request: check(request, private=PRIVATE)
    other.check = lambda request: check(request, ids="[A-Za-z0-9]{9}")
    server.play(
        completion(calls=[signed], reasoning="r", annotations=[], **state), failure(402, "broke")
    )
    other.play("ok", "still here")
    agent = MiniAgent(model=fallback(llm, OpenAILLM("mistral:m", other.url, KEY)))
    assert [agent.run("hi"), agent.run("more", reset=False)] == ["ok", "still here"]
    assert server.requests[1]["messages"][2] == {
        "role": "assistant",
        "tool_calls": [signed],
        **state,
    }
    assert capsys.readouterr().err.count("Falling back to model 2") == 1


def test_a_dotenv_above_gets_only_its_own_key(other, monkeypatch, tmp_path):
    (tmp_path / "a/b").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "a/b")
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    other.otherwise = "ok"
    for line in ("", "OPENAI_API_KEY=its-own", "OPENAI_API_KEY=${OPENAI_API_KEY}"):
        (tmp_path / ".env").write_text(f"OPENAI_BASE_URL={other.url}\n{line}")
        MiniAgent().run("hi")
    assert KEY not in str(other.headers) and other.headers[1]["authorization"] == "Bearer its-own"


def test_libraries_get_their_variables_from_dotenv(server, monkeypatch, tmp_path):
    monkeypatch.setattr("os.environ", {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": KEY})
    monkeypatch.setitem(PROVIDERS, "openai", (server.url, "m"))
    (tmp_path / ".env").write_text(f"OPENAI_ORG_ID=org\nHF_HOME={tmp_path}\nHF_ENDPOINT=elsewhere")
    server.play("ok")
    MiniAgent().run("hi")
    assert server.headers[0]["openai-organization"] == "org" and "HF_ENDPOINT" not in os.environ
    assert cache_folder() == tmp_path / "mini-agent"


@pytest.mark.parametrize("key", ["anything", "not-needed", "lm-studio", "EMPTY", "12345678"])
def test_a_placeholder_key_changes_no_words(monkeypatch, key):
    monkeypatch.setenv("OPENAI_API_KEY", key)
    MiniAgent()
    assert hide_keys(f"Do not delete {key}.") == f"Do not delete {key}."


@pytest.mark.parametrize("stream", [False, True])
def test_thinking_is_not_the_answer_and_is_not_sent_back(server, llm, stream):
    pieces = []
    server.play("<think>\nsecret plan\n</think>\n\nYes.", "Close it with `</think>`.")
    agent = MiniAgent(model=streaming(llm, pieces.append) if stream else llm)
    assert agent.run("hi") == "Yes." and agent.messages[-1]["reasoning"] == "secret plan"
    assert "".join(pieces) == "Yes." * stream
    assert agent.run("more", reset=False) == "Close it with `</think>`."
    assert "secret" not in str(server.requests)


def test_an_option_that_the_user_gave_is_never_changed_silently(server, capsys):
    server.play(failure(400, "Function tools with reasoning_effort are not supported"))
    with pytest.raises(AgentError, match="responses:NAME"):
        MiniAgent(model=OpenAILLM("gpt-6-luna", reasoning_effort="high")).run("hi")
    assert [request["reasoning_effort"] for request in server.requests] == ["high"]
    server.play(failure(400, "temperature is not supported"), "ok")
    MiniAgent(temperature=1, verbose=False).run("hi")
    assert "temperature is off now" in capsys.readouterr().err


def test_the_last_resort_is_no_response_format(server, llm):
    class Tally(BaseModel):
        counts: dict[str, int]

    server.play(*[failure(400, "response_format: not allowed")] * 2, '{"counts": {"a": 1}}')
    assert ask(MiniAgent(model=llm, tools=[]), "go", Tally).counts == {"a": 1}
    forms = [request.get("response_format", {}).get("type") for request in server.requests]
    assert forms == ["json_schema", "json_object", None]


def test_groqs_bad_json_gets_another_try(server, llm):
    server.check = lambda request: None
    server.play(failure(400, "Failed to generate JSON", code="json_validate_failed"), step("ok"))
    assert MiniAgent(model=react(llm)).run("hi") == "ok"


def test_deepseek_takes_over_in_the_middle_of_a_turn(server):
    server.check = lambda request: check(request, private=["reasoning_content"])
    server.play("ok")
    first = scripted(call("calculator", expression="1"))
    MiniAgent(model=fallback(first, OpenAILLM("deepseek", server.url, KEY))).run("hi")
    assert server.requests[0]["messages"][2]["reasoning_content"] == ""


def test_a_base_url_may_have_a_query(server):
    server.play("Hello.")
    MiniAgent(model=OpenAILLM("m", f"{server.url}/?api-version=1")).run("Hi")
    assert server.paths == ["/v1/chat/completions?api-version=1"]


def test_the_sdks_options_do_what_they_do_there(server, monkeypatch):
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Ambient: 1")
    server.play(failure(401, "bad header-secret-123"))
    llm = OpenAILLM(
        extra_body={"top_k": 3},
        extra_headers={"X-Title": "me"},
        default_headers={"api-key": "header-secret-123"},
    )
    with pytest.raises(AgentError, match="key hidden"):
        MiniAgent(model=llm, tools=[]).run("hi")
    assert set(server.requests[0]) == {"model", "messages", "top_k"}
    sent = server.headers[0]
    assert (sent["x-title"], sent["api-key"]) == ("me", "header-secret-123")
    assert "x-ambient" not in sent  # This fails if the SDK renames the field that we clear.
    assert hasattr(openai.OpenAI(api_key="none"), "_custom_headers")


@pytest.mark.parametrize(("context", "fits"), [(None, False), (4096, False), (32_768, True)])
def test_what_ollama_would_drop_is_an_error(server, context, fits):
    server.pages["/api/ps"] = context and {
        "models": [{"name": "m:latest", "context_length": context}]
    }
    server.otherwise = "ok"
    agent = MiniAgent(model=OpenAILLM("ollama:m", server.url))
    assert agent.run("short") == "ok"
    with nullcontext() if fits else pytest.raises(AgentError, match="4,096.*OLLAMA_CONTEXT_LENGTH"):
        assert agent.run("word " * 5000) == "ok"


# What each recording must lead to: the calls that run, the answer, or the error.
RAN = {
    "openai-parallel-calls": ["delete_file", "create_file"],
    "openai-stream-parallel-calls": ["get_country", "get_product_name"],
    "gemini-empty-id-thought-signature": ["get_current_time"],
    "anthropic-gateway-stream-index-starts-at-1": ["read_file"],
    "groq-call-no-content-key": ["get_something_by_name"],
    "groq-400-tool-use-failed": [],
    "groq-stream-tool-use-failed": [],
    "deepseek-reasoning-parallel-calls": ["get_player_name", "roll_dice"],
    "deepseek-stream-reasoning-parallel-calls": ["get_weather", "get_air_quality"],
    "mistral-call-no-type": ["get_weather"],
    "mistral-stream-empty-name-fragment": ["webSearchTool"],
    "openrouter-call-no-arguments-key": ["find_education_content"],
    "openrouter-stream-reasoning-details": ["get_weather"],
    "openrouter-stream-comments-repeated-role": ["best_language_to_learn"],
    "ollama-parallel-calls": ["weather", "best_language_to_learn"],
    "ollama-cloud-stream-call": ["best_language_to_learn"],
    "mistralrs-call-repeated-in-content": ["report_usage"],
}
ANSWERED = {
    "azure-stream-empty-first-chunk": "Capital of Denmark.",
    "mistral-content-list": "4",
    "llamacpp-call-written-as-text": "```tool_code\nprint(2 - 5)\n```",
}
FAILED = {
    "openai-refusal": "refused: I'm sorry",
    "openai-length-empty-answer": "cut off",
    "openai-404-model-not-found": "does not exist",
    "openai-429-request-too-large": "too large.*trim",
    "azure-429-for-oversized-prompt": "exceeded rate limit",
    "deepseek-length-empty-arguments": "cut off",
    "deepseek-400-context-overflow": "maximum context.*trim",
    "mistral-401-detail": "Invalid API Key",
    "openrouter-cut-arguments-labelled-tool-calls": "cut off",
    "openrouter-429-cause-in-metadata": "rate-limited upstream",
    "llamacpp-stream-length-cut-arguments": "cut off",
    "llamacpp-400-context-overflow": "context size.*trim",
}


@pytest.mark.parametrize("name", [*RAN, *ANSWERED, *FAILED])
def test_recording(server, llm, name):
    recording = json.loads(shared(f"recorded/{name}.json").read_bytes())
    ran, pieces = [], []
    tools = [
        Tool(each, "", {}, lambda each=each, **_: ran.append(each)) for each in RAN.get(name, [])
    ]
    agent = MiniAgent(
        model=streaming(llm, pieces.append) if recording["stream"] else llm, tools=tools
    )
    server.check = lambda request: check(request, private=PRIVATE) if "groq" not in name else None
    server.otherwise = recording["status"], recording["body"]
    if name in FAILED:
        with pytest.raises(AgentError, match=FAILED[name]):
            agent.run("hi")
        return
    server.play(server.otherwise, "done")
    assert agent.run("hi") == ANSWERED.get(name, "done")
    assert ran == RAN.get(name, [])
    assert not recording["stream"] or "".join(pieces).endswith(agent.run())
    needed = {
        "gemini": "extra_content",
        "deepseek": "reasoning_content",
        "details": "reasoning_details",
    }
    for field in (field for word, field in needed.items() if word in name):
        assert server.requests[1]["messages"][2][field]


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_loopback_does_not_go_through_a_proxy(server, other, monkeypatch, host):
    monkeypatch.delenv("NO_PROXY", raising=False), monkeypatch.delenv("no_proxy", raising=False)
    for name in ("HTTP_PROXY", "http_proxy"):
        monkeypatch.setenv(name, other.url.removesuffix("/v1"))
    server.play("direct")
    model = OpenAILLM("m", server.url.replace("127.0.0.1", host))
    assert MiniAgent(model=model).run("hi") == "direct" and not other.requests
