import io
import json
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import ROOT, results
from loopback import calling, completion, tool_call
from pydantic import RootModel

from mini_agent import AgentError, Failure, MiniAgent, read_local_file
from mini_agent.extras.conversation import load, save
from mini_agent.extras.recovery import retry
from mini_agent.extras.replay import call, scripted
from mini_agent.extras.spy import Spy
from mini_agent.extras.streaming import streaming
from mini_agent.extras.tracing import traced
from mini_agent.extras.typed import ask


def test_a_result_goes_back_under_its_call_id(server, agent):
    server.play(calling("calculator", "c7", expression="17 * 23"), "391.")
    assert [m["role"] for m in agent.steps("17 * 23?")] == ["assistant", "tool", "assistant"]
    assert server.requests[1]["messages"][-1] == {
        "role": "tool",
        "tool_call_id": "c7",
        "content": "391",
    }
    assert agent.run() == "391."
    assert agent.usage == {"prompt_tokens": 20, "completion_tokens": 10, "total_tokens": 30}


def test_reset(server, agent):
    server.play("a", "b", "c")
    agent.run("1"), agent.run("2", reset=False), agent.run("3")
    assert [len(request["messages"]) for request in server.requests] == [2, 4, 2]


def test_the_limit_counts_model_calls_and_run_goes_on(server):
    server.play(*[calling("calculator", expression="1")] * 3, "done")
    agent = MiniAgent(max_tool_iters=2)
    with pytest.raises(AgentError, match="2 model calls"):
        agent.run("go")
    assert len(server.requests) == 2
    assert agent.run() == "done"
    assert results(agent) == ["1"] * 3


def test_run_needs_something_to_go_on_from():
    with pytest.raises(AgentError, match="Give run"):
        MiniAgent().run()


@pytest.mark.parametrize(
    ("name", "arguments", "hint"),
    [
        ("nope", "{}", "The tools are: divide"),
        ("divide", '{"a": 1', "valid JSON"),
        ("divide", "[1, 2]", "valid JSON"),
        ("divide", "[" * 100_000, "valid JSON"),
        ("divide", '{"a": 1}', "b: Field required"),
        ("divide", '{"a": 1, "b": "x"}', "b: Input should be a valid integer"),
        ("divide", '{"a": 1, "b": 1, "self": 1}', "self: Extra inputs"),
        ("divide", '{"a": 1, "b": 0}', "ZeroDivisionError"),
    ],
    ids=range(8),
)
def test_a_bad_call_is_explained_and_the_run_goes_on(server, name, arguments, hint):
    def divide(a: int, b: int):
        return a / b

    server.play(completion(calls=[tool_call(name, arguments)]), "sorry")
    agent = MiniAgent(tools=[divide])
    assert agent.run("go") == "sorry"
    assert results(agent)[0].startswith("Error:") and hint in results(agent)[0]


def test_safe_calls_overlap_and_keep_their_order(server, agent):
    barrier = threading.Barrier(8, timeout=5)

    def meet(n: int):
        barrier.wait()
        return n

    agent.add_tool(meet, parallel=True)
    server.play(completion(calls=[tool_call("meet", {"n": n}) for n in range(8)]), "ok")
    agent.run("go")
    assert results(agent) == list("01234567")
    assert all(tool.parallel for tool in MiniAgent().tools.values())


def test_other_calls_run_in_turn_on_the_callers_thread(server, agent):
    agent.add_tool(name="where", func=lambda: threading.current_thread().name)
    server.play(completion(calls=[tool_call("where", {})] * 3), "ok")
    agent.run("go")
    assert results(agent) == ["MainThread"] * 3


def test_a_long_result_is_cut_and_says_so():
    agent = MiniAgent(model=scripted(call("big"), "ok"))
    agent.add_tool(name="big", func=lambda: "x" * 50_000)
    agent.run("go")
    assert results(agent)[0].endswith("only the first 20,000 of 50,000 characters are shown.]")


@pytest.mark.parametrize(("tty", "no_color", "coloured"), [(1, "", 1), (0, "", 0), (1, "1", 0)])
def test_trace(monkeypatch, tty, no_color, coloured):
    screen = io.StringIO()
    screen.isatty = lambda: tty
    monkeypatch.setattr(sys, "stdout", screen)
    monkeypatch.setenv("NO_COLOR", no_color)
    reply = call("calculator", expression="6*7") | {"content": "hm\x1b[2J\ud800"}
    MiniAgent(model=scripted(reply, "ok")).run("go")
    for part in (
        "sent 2 messages, and got a reply in 0.",
        r"hm\x1b[2J",
        'calculator {"expression": "6*7"}',
        " 42",
    ):
        assert part in screen.getvalue()
    assert ("\x1b" in screen.getvalue()) == coloured


def test_the_trace_can_be_silenced(tmp_path, capsys):
    (tmp_path / ".env").write_text("AGENT_VERBOSE=0")
    MiniAgent(model=scripted("ok")).run("go")
    assert capsys.readouterr().out == ""


def test_notebook_view_pairs_folds_and_escapes(server, agent):
    calls = [tool_call("calculator", {"expression": e}) for e in ("6*7", "<b>")]
    server.play(completion(calls=calls), "<script>$100" + "x" * 500)
    agent.run("<img src=x>")
    page = agent._repr_html_()
    assert page.index("6*7") < page.index(">42<") < page.index("&lt;b&gt;") < page.index(">error<")
    assert "<script" not in page and "<img" not in page
    assert "<details>" in page and "mathjax_ignore" in page and "20 in, 10 out" in page


def test_agent_py_works_alone_and_imports_lazily(server, tmp_path):
    shutil.copy(ROOT / "mini_agent/agent.py", tmp_path / "mini_agent.py")
    server.play(calling("calculator", expression="6*7"), "42")
    program = (
        "import sys, mini_agent; agent = mini_agent.MiniAgent(verbose=False);"
        "assert not {'openai', 'ddgs'} & set(sys.modules);"
        "assert mini_agent.__file__.endswith('mini_agent.py'); print(agent.run('go'))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "42\n"


@pytest.mark.parametrize("use", [MiniAgent.run, traced, lambda *given: ask(*given, RootModel[int])])
def test_a_second_thread_is_refused_and_changes_nothing(use):
    def model(messages, **options):
        with ThreadPoolExecutor() as pool, pytest.raises(AgentError, match="each conversation"):
            pool.submit(use, agent, "intruder").result()
        return {"content": messages[-1]["content"]}

    agent = MiniAgent(model=model)
    assert agent.run("mine") == "mine" and agent.llm is model and len(agent.messages) == 3


def test_a_log_that_starts_with_error_is_not_a_failure(tmp_path, capsys):
    (tmp_path / "log").write_text("Error: disk full")
    calls = [call("read_local_file", filepath=name) for name in ("log", "none")]
    agent = MiniAgent(model=scripted(*calls, "ok", "hi"), tools=[retry(read_local_file, delay=0)])
    agent.run("go"), agent.run("thanks", reset=False)
    out = capsys.readouterr().out
    assert out.count("retry |") == 2 and "turn: read_local_file, read_local_file (failed)" in out
    assert out.endswith("tools run in this turn: none\n")
    save(agent, "chat.json"), load(agent, "chat.json")
    assert [isinstance(text, Failure) for text in results(agent)] == [False, True]
    assert agent._repr_html_().count(">error<") == 1


def test_a_model_gets_only_json_options():
    def model(messages, **options):
        return {"content": " ".join(json.loads(json.dumps(options)))}

    assert traced(MiniAgent(model=Spy(streaming(model, len))), "go") == "tools"
