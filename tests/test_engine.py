"""The real engine, on SmolLM3's weights. Run with: pytest -m slow"""

import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import SMOL, results, shared
from game import Table, legal_moves, move_format
from pydantic import BaseModel

from mini_agent import AgentError, MiniAgent, OpenAILLM, calculator
from mini_agent.extras.local import FIRST_CHOICE, bare_model, local_model
from mini_agent.extras.local.server import Server
from mini_agent.extras.local.weights import cache_folder, find_weights
from mini_agent.extras.react.guided_form import examples_in
from mini_agent.extras.responses import responses
from mini_agent.extras.streaming import streaming
from mini_agent.extras.typed import ask

pytestmark = pytest.mark.slow


def tokens(text):
    return bare_model(SMOL).http.post("/tokenize", json={"content": text}).json()["tokens"]


def test_the_port_is_private_and_the_model_loads_once():
    url = bare_model(SMOL).url
    assert url.startswith("http://127.0.0.1:") and bare_model(SMOL).url == url
    with pytest.raises(AgentError, match="401"):
        MiniAgent(model=OpenAILLM("m", url, "wrong")).run("hi")


def test_too_much_text_is_a_clear_error():
    with pytest.raises(AgentError, match="context size.*trim"):
        MiniAgent(model=local_model(SMOL), tools=[]).run("word " * 11_000)


def test_it_splits_text_as_its_publishers_tokenizer_does():
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    theirs = Tokenizer.from_file(hf_hub_download(SMOL, "tokenizer.json")).compile()
    for text in ("Việt Nam có nhiều việc làm.", "Türkiye'nin başkenti neresidir? 1234567"):
        assert tokens(text) == list(theirs.encode(text).ids)


@pytest.mark.parametrize("name", ["examples.txt", "coding.txt"])
def test_the_examples_are_within_their_limit(name):
    laid_out = bare_model(SMOL).http.post("/apply-template", json={"messages": examples_in(name)})
    assert len(tokens(laid_out.json()["prompt"])) <= 2000


def test_damaged_examples_are_read_again_and_then_spare_the_reading():
    examples = [{"role": "system", "content": f"Count. {time.time()}", "example": True}]
    server, before = bare_model(SMOL), set(cache_folder().glob("*.kv"))
    server.load_examples(examples)
    (saved,) = set(cache_folder().glob("*.kv")) - before
    size = saved.stat().st_size
    os.truncate(saved, 100)
    server.load_examples(examples)
    assert saved.stat().st_size == size
    server.http.post("/slots/0?action=erase")
    reply = server([*examples, {"role": "user", "content": "Hi"}], stop=[" "])
    saved.unlink()
    assert reply["usage"]["prompt_tokens_details"]["cached_tokens"] > 20


def test_two_agents_at_once_both_get_their_own_replies():
    def work(number):
        agent = MiniAgent(model=local_model(SMOL), tools=[calculator])
        return agent.run(f"What is 17 * {number}?")

    with ThreadPoolExecutor() as pool:
        first, second = pool.map(work, [23, 41])
    assert "391" in first and "697" in second


def test_a_gguf_whose_template_takes_tools_gets_native_calls_on_both_apis():
    native = local_model(find_weights(SMOL))
    assert isinstance(native, Server)
    for model in (native, streaming(responses("m", native.url, native.key), len)):
        agent = MiniAgent(model=model, tools=[calculator], temperature=0)
        assert "391" in agent.run("Use the calculator to work out 17 * 23.")
        assert results(agent) == ["391"] and "notes" not in agent.messages[-1]


def test_the_first_choice_is_downloaded_loaded_and_given_no_help(hub):
    """Its own weights are not to be had here, so SmolLM3's are served under its name."""
    repo, _, file = FIRST_CHOICE.rpartition("/")
    hub.repos[repo] = {file: find_weights(SMOL).read_bytes()}
    command = [sys.executable, "-c", "from mini_agent.cli import main; main()"]
    command.append("Use the calculator to work out 17 * 23.")
    done = subprocess.run(command, env=hub.env, capture_output=True, text=True, input="")
    assert "Model: MiniCPM5-2B-Q4_K_M" in done.stderr and "react |" not in done.stderr
    assert "loop | sent 2 messages" in done.stderr


# ---- Other models' chat templates over these weights, with each reply dictated.

NOTE = 'a < b && c\n"two" lines'
CALLS = {
    "openbmb-MiniCPM5-1B": (
        '<function name="order"><param name="note"><![CDATA[{note}]]></param>'
        '<param name="count">{count}</param><param name="tags">["x"]</param></function>'
    ),
    "Qwen3.5-4B": (
        "<tool_call>\n<function=order>\n<parameter=note>\n{note}\n</parameter>\n<parameter=count>\n"
        '{count}\n</parameter>\n<parameter=tags>\n["x"]\n</parameter>\n</function>\n</tool_call>'
    ),
    "ibm-granite-granite-4.1": (
        '<tool_call>\n{{"name": "order", "arguments": '
        '{{"note": {quoted}, "count": {count}, "tags": ["x"]}}}}\n</tool_call>'
    ),
}


@pytest.fixture(scope="module", params=CALLS)
def templated(request):
    template = shared(f"templates/{request.param}.jinja").read_text(encoding="utf-8")
    return Server(request.param, find_weights(SMOL), template)


@pytest.mark.parametrize("streams", [False, True])
def test_two_typed_calls_at_once_go_through_the_template(templated, streams):
    orders, pieces = [], []

    def order(note: str, count: int, tags: list[str]):
        orders.append((note, count, tags))
        return "<ok> & done"

    form = CALLS[templated.name]
    calls = [form.format(note=NOTE, quoted=json.dumps(NOTE), count=count) for count in (2, 3)]
    model = dictated(templated, "\n".join(calls), "Both are in.")
    agent = MiniAgent(model=streaming(model, pieces.append) if streams else model, tools=[order])
    assert agent.run("Order twice.") == "Both are in."
    assert orders == [(NOTE, 2, ["x"]), (NOTE, 3, ["x"])]
    assert json.loads(agent.messages[2]["tool_calls"][0]["function"]["arguments"])["count"] == 2
    laid_out = templated.http.post("/apply-template", json={"messages": agent.messages[:-1]})
    assert laid_out.json()["prompt"].count("<ok> & done") == 2
    assert not streams or "".join(pieces).strip() == "Both are in."


def dictated(server, *texts):
    """The engine takes each text for the start of its own reply, and may only end it."""
    remaining = list(texts)
    end = {"content": "<|im_end|>", "parse_special": True}
    (token,) = server.http.post("/tokenize", json=end).json()["tokens"]

    def model(messages, **options):
        begun = {"role": "assistant", "content": remaining.pop(0)}
        return server([*messages, begun], logit_bias=[[token, 100]], echo=True, **options)

    return model


def test_typed_answers_and_the_negotiations_schema_hold_under_the_template(templated):
    class Person(BaseModel):
        age: int

    agent = MiniAgent(model=templated, tools=[], temperature=0)
    assert ask(agent, "Mira is 34.", Person) == Person(age=34)
    table = Table(100, 4, 40)
    prompt = [{"role": "user", "content": 'Reply {"move": "I accept", "say": "Fine."}'}]
    reply = templated(prompt, response_format=move_format(table), temperature=0)
    assert json.loads(reply["content"])["move"] in legal_moves(table)
