"""Conversations, recordings and memory. tests/formats/ has a sample of each format version."""

import json
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from conftest import ROOT, results
from loopback import calling

from mini_agent import AgentError, MiniAgent
from mini_agent.extras.coding import coding_agent
from mini_agent.extras.conversation import load, save
from mini_agent.extras.memory import Memory
from mini_agent.extras.replay import call, human, recorded, scripted
from mini_agent.extras.workspace import Workspace

FORMATS = ROOT / "tests/formats"
HEADER = '{"format": "mini-agent conversation", "version": %s, "messages": %s}'


def letters(text):
    return [text.count(letter) for letter in "abcdefghijklmnopqrstuvwxyz"]


def test_a_half_done_conversation_resumes_without_its_key(server, agent, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret-key")
    server.play(calling("calculator", expression="6*7"), "42")
    next(agent.steps("é \ud800 sk-secret-key"))
    save(agent, "chat.json")
    assert "é \\ud800 [key hidden]" in Path("chat.json").read_text(encoding="utf-8")
    load(later := MiniAgent(), "chat.json")
    assert later.run() == "42" and results(later) == ["42"]


@pytest.mark.parametrize(
    "text",
    [
        "{", "[]", '{"messages": []}', "[" * 100_000, HEADER % (2, []), HEADER % (1, "[1]"),
        HEADER % (1, '[{"role": "user"}]'), HEADER % (1, '[{"role": "tool", "content": "x"}]'),
    ],
    ids=range(8),
)  # fmt: skip
def test_a_damaged_or_foreign_file_is_left_alone(text):
    Path("mine.txt").write_text(text)
    uses = {
        lambda path: load(MiniAgent(), path): "left as it is: .+",
        lambda path: save(MiniAgent(), path): "left as it is: .+",
        lambda path: Memory(path, letters): "not a MiniAgent memory|as a memory: .+",
        recorded: "left as it is: .+",
        lambda path: recorded(path, scripted()): "left as it is: .+",
    }
    for use, cause in uses.items():
        with pytest.raises(AgentError, match=rf"mine\.txt.*({cause})"):
            use("mine.txt")
    assert Path("mine.txt").read_text() == text


def test_a_failed_save_keeps_the_old_file(monkeypatch, tmp_path):
    save(agent := MiniAgent(), "f")
    before = Path("f").read_bytes()
    agent.messages.clear()
    monkeypatch.setattr("os.fsync", lambda _: open(""))  # noqa: SIM115
    with pytest.raises(AgentError, match="Cannot write"):
        save(agent, "f")
    assert Path("f").read_bytes() == before and len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize("windows", [False, True])
def test_version_1_files_open(windows):
    for name in ("conversation-1.json", "recording-1.jsonl"):
        text = (FORMATS / name).read_text(encoding="utf-8")
        Path(name).write_bytes(
            ("\ufeff" + text.replace("\n", "\r\n") if windows else text).encode()
        )
    load(agent := MiniAgent(), "conversation-1.json")
    assert (agent.run(), results(agent)) == ("It is 42.", ["42"])
    assert MiniAgent("Be brief.", recorded("recording-1.jsonl"), tools=[]).run("Hi") == "Hello."
    assert (
        Memory(shutil.copy(FORMATS / "memory-1.db", "."), letters).recall("cat") == "Note 1: a cat"
    )


def test_record_and_replay(server, llm):
    server.play(calling("calculator", "", expression="6*7"), "42")
    (live := MiniAgent(model=recorded("run.jsonl", llm))).run("go")
    (again := MiniAgent(model=recorded("run.jsonl"))).run("go")
    assert again.messages == live.messages and len(server.requests) == 2
    with pytest.raises(AgentError, match="no more replies"):
        again.run("go")
    with pytest.raises(AgentError, match="Message 2 differs.*go.*stop"):
        MiniAgent(model=recorded("run.jsonl")).run("stop")
    with pytest.raises(AgentError, match="tools"):
        MiniAgent(model=recorded("run.jsonl"), tools=[]).run("go")


def test_a_recording_made_with_the_released_tools_replays():
    Path("long.txt").write_text("line\n" * 9000)

    def double(n: int, times: int = 2):
        return n * times

    agent = MiniAgent(model=recorded(FORMATS / "recording-1-tools.jsonl"))
    agent.add_tool(double)
    assert agent.run("go") == "Done." and results(agent)[0] == "0.01"
    Path("long.txt").write_text("changed")
    agent.llm = recorded(FORMATS / "recording-1-tools.jsonl")
    with pytest.raises(AgentError, match="differs.*changed"):
        agent.run("go")


def test_a_version_2_recording_of_the_coding_agent_replays():
    Path("a.py").write_text("x = 1\n")
    agent = coding_agent(Workspace("."), recorded(FORMATS / "recording-2.jsonl"))
    agent.ask_person = lambda *question: True
    assert agent.run("go") == "Done." and Path("a.py").read_text() == "x = 2\n"


def test_threads_share_a_recorder_and_a_half_written_line_costs_only_itself():
    model = recorded("run.jsonl", lambda messages, **_: {"content": messages[-1]["content"] * 2})
    prompts = list(map(str, range(40)))
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda prompt: MiniAgent(model=model).run(prompt), prompts))
    with open("run.jsonl", "a") as file:
        file.write('{"kept": 1, "add')
    replay = MiniAgent(model=recorded("run.jsonl"))
    assert [replay.run(prompt) for prompt in prompts] == [prompt * 2 for prompt in prompts]


def test_recall_says_when_there_is_more():
    memory = Memory("m.db", letters)
    for food in ("nuts", "eggs", "milk", "soy", "fish", "wheat", "kiwi"):
        memory.remember(f"allergic to {food}")
    assert memory.recall("allergies").endswith("[2 more saved. Raise how_many to see more.]")
    assert memory.recall("allergies", how_many=7).count("\n") == 6


def test_a_script_runs_out_and_a_human_can_be_the_model(monkeypatch, capsys):
    with pytest.raises(AgentError, match="ran out"):
        MiniAgent(model=scripted(call("calculator", expression="1"))).run("go")
    lines = iter(['calculator {"expression": "6*7"}', "", "It is 42."])
    monkeypatch.setattr("builtins.input", lambda prompt: next(lines))
    assert MiniAgent(model=human(), verbose=False).run("go") == "It is 42."
    assert json.loads(capsys.readouterr().out.splitlines()[-1])["content"] == "42"


def test_remember_recall_forget():
    memory = Memory("m.db", letters)
    assert memory.recall("x") == "Nothing is saved."
    for fact in ("aaa'); DROP TABLE notes; --", "zzz", "zzz", "123"):
        memory.remember(fact)
    assert memory.recall("z").startswith("Note 2: zzz") and memory.recall("z").count("Note") == 3
    assert memory.forget(2) == "Forgot: zzz" and b"zzz" not in Path("m.db").read_bytes()
    assert memory.forget(2).startswith("Error:") and memory.remember(" ").startswith("Error:")


def test_memory_refuses_another_model_or_database():
    Memory("m.db", letters)
    for embed in (lambda text: letters(text)[::-1], lambda text: [1.0]):
        with pytest.raises(AgentError, match="another embedding model"):
            Memory("m.db", embed)
    sqlite3.connect("other.db").execute("CREATE TABLE t (x)").connection.close()
    with pytest.raises(AgentError, match="not a MiniAgent memory"):
        Memory("other.db", letters)


def test_memory_survives_two_writers_killed_in_mid_write():
    program = (
        "import os; from mini_agent.extras.memory import Memory; m = Memory('m.db', lambda t:[1])\n"
        "for n in range(10**4): print(m.remember(f'{os.getpid()} {n}')[7:], flush=True)"
    )
    command = [sys.executable, "-c", program]
    writers = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    confirmed = set()
    for writer in writers:
        confirmed |= {writer.stdout.readline().strip() for _ in range(20)}
        writer.kill()
        confirmed |= set(writer.communicate()[0].splitlines())
    Memory("m.db", lambda text: [1]).remember("afterwards")
    database = sqlite3.connect("m.db")
    assert database.execute("PRAGMA integrity_check").fetchone() == ("ok",)
    assert confirmed <= {text for (text,) in database.execute("SELECT text FROM notes")}
