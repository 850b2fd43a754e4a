"""`chat(agent)` and `mini-agent --tools FILE.py`."""

import io
import subprocess
import sys
from pathlib import Path

import pytest
from loopback import calling

from mini_agent import MiniAgent
from mini_agent.chat import chat
from mini_agent.cli import main
from mini_agent.extras.replay import call, scripted
from mini_agent.extras.workspace import Workspace

TOOLS = '''
from __future__ import annotations
from functools import cache
from os.path import join
from pydantic import BaseModel
from beside import RATE
from mini_agent import calculator
from mini_agent.extras.approval import approve

class Money(BaseModel):
    pounds: float

def convert(money: Money):
    """Convert £ to €."""
    return money.pounds * RATE

@cache
def rate(): return RATE
async def later(): pass
def _private(): pass
def wipe(): raise SystemExit("It ran.")
guarded = approve(wipe)
also_wipe = wipe

if __name__ == "__main__":
    wipe()
'''


def test_a_files_public_functions_are_the_tools(server):
    Path("mine").mkdir()
    Path("mine/tools.py").write_bytes(TOOLS.replace("\n", "\r\n").encode("utf-8-sig"))
    Path("mine/beside.py").write_text("RATE = 2")
    server.play(calling("convert", money={"pounds": 3}), calling("wipe"), "ok")
    assert main(["--tools", "mine/tools.py", "Go."]) == 0
    names = {tool["function"]["name"] for tool in server.requests[0]["tools"]}
    assert names == {"calculator", "convert", "rate", "later", "wipe"}
    results = [m["content"] for m in server.requests[-1]["messages"] if m["role"] == "tool"]
    assert results[0] == "6.0" and results[1].startswith("Denied")


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("x = 1\ndef f(:", "t.py, line 2: SyntaxError"),
        ("x = 1\n\nimport json; json.loads('')", "t.py, line 3: JSONDecodeError"),
        ("def f(): pass\ndef g(*values): pass", "t.py, line 2: ValueError: A model passes"),
        ("x = 1", "t.py defines no public function"),
        (None, "t.py: FileNotFoundError"),
    ],
)
def test_a_mistake_in_it_is_reported_with_its_line(text, error, capsys):
    text and Path("t.py").write_text(text)
    assert main(["--tools", "t.py", "Go."]) == 1 and error in capsys.readouterr().err


def test_a_chat_on_your_own_agent_leaves_it_as_it_was_and_does_not_half_undo(monkeypatch, capsys):
    script = scripted("Hello.", call("write_file", filepath="a", content="x"), "Written.")
    agent = MiniAgent(model=script, tools=Workspace(".").tools)
    monkeypatch.setattr(sys, "stdin", io.StringIO("Hi.\nWrite.\n/undo\n"))
    assert chat(agent) == 1
    out, err = capsys.readouterr()
    assert out == "Hello.\nWritten.\n" and "nothing is undone" in err
    assert (agent.llm, agent.ask_person, len(agent.messages)) == (script, None, 7)


def test_a_pipe_is_utf_8_whatever_the_systems_code_page(server, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    server.otherwise = lambda request: request["messages"][-1]["content"]
    command = [sys.executable, "-c", "from mini_agent.cli import main; exit(main())"]
    piped = subprocess.run(command, input="café £5 猫".encode(), capture_output=True)
    assert piped.stdout.decode().strip() == "café £5 猫"
    piped = subprocess.run(command, input="café".encode("cp1252"), capture_output=True)
    assert piped.returncode == 1 and b"not UTF-8" in piped.stderr and len(server.requests) == 1
