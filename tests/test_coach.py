"""The coach's checks, on scripted drafts, and the parts of local.py that need no model."""

import pytest
from conftest import results
from hypothesis import given
from hypothesis import strategies as st

from mini_agent import AgentError, MiniAgent, OpenAILLM, calculator, read_local_file
from mini_agent.extras import local, weights
from mini_agent.extras.coach import coach
from mini_agent.extras.coach.grounding import checked, one_sum
from mini_agent.extras.replay import scripted


def run(prompt, *drafts, tools=(calculator, read_local_file)):
    agent = MiniAgent(model=coach(scripted(*drafts)), tools=tools)
    return agent.run(prompt), results(agent)


def test_a_sum_done_in_its_head_is_redone_and_a_miscopy_corrected():
    drafts = "1,375 x 18 = 24,810.", "It is 24,570.", " dollars."
    assert run("Rent is 1,375 for 18 months.", *drafts) == (
        "The answer is 24750 dollars.",
        ["24750"],
    )


def test_files_are_read_before_they_are_talked_about(tmp_path):
    (tmp_path / "a.txt").write_text("See b.txt.")
    (tmp_path / "b.txt").write_text("Code: 77")
    drafts = "It is 12.", "It is 34.", "Code 77."
    assert run("The code in a.txt?", *drafts) == ("Code 77.", ["See b.txt.", "Code: 77"])


def test_a_plain_answer_passes_and_a_call_is_not_repeated():
    assert run("How many legs has an ant?", "It has 6.") == ("It has 6.", [])
    assert run("2 + 3?", *["Use calculator: 2 + 3"] * 2, ".") == ("The answer is 5.", ["5"])


def test_it_does_not_stop_a_step_early():
    def find_user(name: str):
        return "u7"

    def get_balance(user: str):
        return 12

    first = '[{"name": "find_user", "arguments": {"name": "Ann"}}]'
    second = '[{"name": "get_balance", "arguments": {"user": "u7"}}]'
    outcome = run(
        "Ann's balance?", first, "It is u7.", second, "12.", tools=[find_user, get_balance]
    )
    assert outcome == ("12.", ["u7", "12"])


def test_it_is_never_pushed_to_an_action_that_nobody_asked_for():
    def order_status(order: int):
        return "on its way"

    def cancel_order(order: int):
        return "cancelled"

    look = '[{"name": "order_status", "arguments": {"order": 5}}]'
    drafts = look, "It comes in 9 days.", look  # One more request would exhaust the script.
    assert run("Is order 5 cancelled?", *drafts, tools=[order_status, cancel_order])[1] == [
        "on its way"
    ]


def test_a_repeated_request_for_a_tool_is_not_an_answer():
    def note(text: str):
        return "Saved."

    drafts = '[{"name": "note", "arguments": {"text": "milk"}}]', "Use note: milk", " saved."
    assert run("Note milk.", *drafts, tools=[note]) == ("The result is saved.", ["Saved."])


def test_it_does_not_guess_when_nothing_worked():
    answer, _ = run("The code in a.txt?", "Use read_local_file: a.txt", "It is 12.", " no file.")
    assert answer == "I could not find out: no file."


def test_made_up_arguments():
    tool = {"name": "book_table", "description": "", "parameters": {"required": ["guests"]}}
    task = "Book for two, with a 5% tip."
    assert checked({"guests": 2, "tip": 0.05, "seat": "window"}, tool, task, task) == {
        "guests": 2,
        "tip": 0.05,
    }
    assert checked({"guests": 4}, tool, task, task) is None


@given(st.integers(1, 99), st.integers(1, 99), st.integers(100, 999), st.integers(1, 99))
def test_a_worked_sum_is_right_whatever_the_model_claimed(a, b, claim, c):
    expression = one_sum(f"First {a} cats + {b} dogs = {claim}. Then {claim} x {c} = 1.")
    assert calculator(expression) == str((a + b) * c)


def test_the_default_model(monkeypatch):
    monkeypatch.setattr(local, "local_model", lambda name: f"local {name}")
    assert (local.default_model(), local.default_model("local:a.gguf")) == (
        "local ",
        "local a.gguf",
    )
    monkeypatch.setenv("GEMINI_API_KEY", "key")
    assert isinstance(local.default_model(), OpenAILLM)


def test_an_interrupted_conversion_leaves_nothing_broken(monkeypatch, tmp_path, capsys):
    from huggingface_hub.hf_api import RepoFile

    files = [
        RepoFile(path=name, size=10**9, oid="")
        for name in [*weights.SMOLLM2_FILES, "a.gguf", "b.gguf"]
    ]
    monkeypatch.setattr("huggingface_hub.constants.HF_HOME", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.list_repo_tree", lambda *_, **__: files)
    monkeypatch.setattr("huggingface_hub.snapshot_download", lambda *_, **__: tmp_path)
    monkeypatch.setattr(weights, "convert", lambda _, draft: draft.write_text("half") / 0)
    with pytest.raises(AgentError, match="Could not fetch"):
        weights.find_weights(local.DEFAULT)
    assert "4.0 GB" in capsys.readouterr().err
    monkeypatch.setattr(weights, "convert", lambda _, draft: draft.write_text("whole"))
    assert weights.find_weights(local.DEFAULT).read_text() == "whole"

    with pytest.raises(AgentError, match="It has: a.gguf, b.gguf"):
        weights.find_weights("owner/repo")
    (tmp_path / "fetched").write_text("b")
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_, **__: tmp_path / "fetched")
    path = weights.find_weights("owner/repo/b.gguf")
    monkeypatch.setattr("huggingface_hub.list_repo_tree", None)  # Offline from here on.
    assert weights.find_weights("owner/repo/b.gguf") == path and path.read_text() == "b"
