"""The local model's plumbing and its guide, with scripted models."""

import json
from pathlib import Path

import pytest
from conftest import results
from loopback import step

from mini_agent import AgentError, MiniAgent, OpenAILLM, Tool, read_local_file
from mini_agent.extras import local
from mini_agent.extras.local import weights
from mini_agent.extras.react import react
from mini_agent.extras.react.guide import EXAMPLES
from mini_agent.extras.recovery import fallback
from mini_agent.extras.replay import scripted
from mini_agent.extras.streaming import streaming


@pytest.fixture
def play(server, llm):
    """Run a guided agent on scripted steps. `wish` is what the model says that the user wants."""

    def run(wish, *steps, wrap=lambda llm: react(llm, guided=True)):
        items, remaining = {4: "milk", 17: "tea"}, list(steps)

        def look():
            return items

        def delete(number: int, why: str = ""):
            return items.pop(number)

        def reply(request):
            question = request["messages"][-1]["content"]
            if "response_format" in request:
                return remaining.pop(0)
            return wish if "Message:" in question else "reads" if "look" in question else "writes"

        server.otherwise = reply
        agent = MiniAgent(model=wrap(llm), tools=[look, delete])
        agent.run("the prompt")
        assert not remaining
        return agent, list(items)

    return run


def test_a_model_that_decides_nothing_gets_nothing_done(server, llm):
    Path("notes.txt").write_text("hello")
    server.otherwise = "Hmm."
    agent = MiniAgent(model=react(llm, guided=True))
    with pytest.raises(AgentError, match="No valid reply"):
        agent.run("Read notes.txt, search the web and work out 2 + 2.")
    assert len(agent.messages) == 2


def test_a_change_that_the_model_says_nobody_asked_for_never_runs(play, server, capsys):
    delete = step(name="delete", number=4)
    agent, items = play("question", delete, delete, step("Two."))
    assert items == [4, 17] and not results(agent)
    assert "delete" not in json.dumps(server.requests[-1]["response_format"])
    for shown in (capsys.readouterr().out, agent._repr_html_()):
        assert f"1 message, after {len(EXAMPLES)} of worked examples" in shown
        assert "did not ask for a change" in shown and "turn: none" in shown
    assert agent.usage["total_tokens"] == 15 * len(server.requests)


def test_a_guessed_number_goes_back(play):
    steps = [step(name="delete", number=1), step(name="look")]
    agent, items = play("action", *steps, step(name="delete", number=17), step("Removed."))
    notes = str(agent.messages[2]["notes"])
    assert items == [4] and "Do not guess" in notes


def test_a_model_that_insists_gets_its_way(play):
    agent, _ = play("talk", step(name="look"), step(name="look"), step("Two."))
    assert str(agent.messages[2]["notes"]).count("answer it yourself") == 1 and results(agent)


@pytest.mark.parametrize("inside", [False, True])
def test_the_guides_questions_are_not_streamed(play, inside):
    pieces = []

    def wrap(llm):
        if inside:
            return react(streaming(llm, pieces.append), guided=True)
        return streaming(react(llm, guided=True), pieces.append)

    play("question", step(name="look"), step("Milk and tea."), wrap=wrap)
    assert "".join(pieces) == "Milk and tea."


def test_local_works_wherever_a_name_does(monkeypatch):
    monkeypatch.setattr(local, "local_model", lambda name: scripted(f"local {name}"))
    models = ["local", OpenAILLM("local"), fallback("local"), local.default_model()]
    assert {MiniAgent(model=model).run("hi") for model in models} == {"local "}
    monkeypatch.setenv("OPENAI_MODEL", "local:a.gguf")
    assert MiniAgent().run("hi") == "local a.gguf"


def test_an_interrupted_first_run_goes_on_and_only_the_result_is_kept(
    monkeypatch, tmp_path, capsys
):
    from huggingface_hub.hf_api import RepoFile

    def download(repo, name, local_dir):
        local_dir.mkdir(exist_ok=True)
        (local_dir / name).write_text(name)
        return local_dir / name

    names = ["config.json", "model-1.safetensors", "onnx/model.onnx", "a.gguf", "b.gguf"]
    files = [RepoFile(path=name, size=10**9, oid="") for name in names]
    monkeypatch.setenv("HF_HOME", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.list_repo_tree", lambda *_, **__: files)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    monkeypatch.setattr(weights, "convert", lambda _, draft: draft.write_text("half") / 0)
    with pytest.raises(AgentError, match="Could not fetch"):
        weights.find_weights(local.DEFAULT)
    assert "2.0 GB" in capsys.readouterr().err and list(tmp_path.rglob("*.safetensors"))
    monkeypatch.setattr(weights, "convert", lambda _, draft: draft.write_text("whole"))
    assert weights.find_weights(local.DEFAULT).read_text() == "whole"
    assert not list(tmp_path.rglob("*.safetensors"))

    with pytest.raises(AgentError, match="It has: a.gguf, b.gguf"):
        weights.find_weights("owner/repo")
    path = weights.find_weights("owner/repo/b.gguf")
    monkeypatch.setattr("huggingface_hub.list_repo_tree", None)  # Offline from here on.
    assert weights.find_weights("owner/repo/b.gguf") == path and path.read_text() == "b.gguf"


def test_going_round_in_circles_ends_in_an_answer(play, server):
    look = step(name="look")
    agent, _ = play("question", look, look, look, step("Two."))
    assert len(results(agent)) == 2 and "not working" in str(agent.messages[-1]["notes"])
    assert "look" not in json.dumps(server.requests[-1]["response_format"])


def test_news_allows_one_kind_of_change(server, llm):
    notes, steps = [], [step(name="save"), step(name="erase"), step("Saved.")]
    tools = [Tool.of(lambda: notes.append("cat"), name="save"), Tool.of(notes.clear, name="erase")]
    server.otherwise = lambda request: steps.pop(0) if "response_format" in request else "news"
    MiniAgent(model=react(llm, guided=True), tools=tools).run("I have a cat.")
    assert notes == ["cat"] and not steps


def test_the_models_own_diagnosis_is_shown_and_passed_on(server, llm):
    Path("half.py").write_text("def half(x):\n    return x * 2\n")
    read = step(name="read_local_file", filepath="half.py")
    server.play(read, "repair English", "reads", "It doubles.", step("Divide."))
    agent = MiniAgent(model=react(llm, guided=True), tools=[read_local_file])
    agent.run("Mend half.py.")
    assert server.requests[-1]["messages"][-1]["content"].endswith("Note: It doubles.")
    assert "-> It doubles." in str(agent.messages[-1]["notes"])


def test_a_look_that_keeps_failing_is_withdrawn(server, llm):
    steps = [*(step(name="read_local_file", filepath=name) for name in "abcd"), step("None.")]
    server.otherwise = lambda request: steps.pop(0) if "response_format" in request else "reads"
    agent = MiniAgent(model=react(llm, guided=True))
    agent.run("Find it.")
    offered = json.dumps(server.requests[-1]["response_format"])
    assert len(results(agent)) == 3 and "calculator" in offered and "read_local" not in offered


def test_your_own_tools_are_listed_before_the_ready_made_ones(server, llm):
    server.play(step("Hello."))
    agent = MiniAgent(model=react(llm, guided=True))
    agent.add_tool(lambda: 1, name="mine")
    agent.run("Hi")
    assert "Tools:\nmine() \ncalculator(" in server.requests[0]["messages"][-1]["content"]
