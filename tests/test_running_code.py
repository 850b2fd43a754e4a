"""The sandbox and the shell."""

import os
import time
from pathlib import Path

import pytest

from mini_agent import Failure
from mini_agent.extras.approval import approve
from mini_agent.extras.sandbox import python_tool
from mini_agent.extras.shell import shell_tool


def test_tools_are_functions_with_their_checks_and_approval():
    paid = []

    def price(item: int):
        return {"dollars": item * 2}

    def pay(amount: int):
        paid.append(amount)

    run = python_tool([price, approve(pay, lambda name, arguments: arguments["amount"] < 9)])
    assert (
        run(code="print('total')\nsum(price(str(n))['dollars'] for n in range(20))") == "total\n380"
    )
    assert "item: Input should be" in run(code="price('x')") and "price(item: " in run.description
    assert "Denied" in run(code="pay(1)\npay(amount=99)\npay(2)") and paid == [1]


@pytest.mark.parametrize(
    ("code", "says"),
    [
        ("x = 1\n1 / 0", "line 2"),
        ("def f(:", "line 1"),
        ("import socket", "subset of Python"),
        ("def f():\n    yield 1", "subset of Python"),
        ("while True: pass", "Timeout"),
        ("import time\ntime.sleep(99)", "Timeout"),
        ("'x' * 10**10", "Memory"),
        ("while True: print('x' * 9999)", "Memory"),
        ("open('a.txt').read()", "Error"),
    ],
)
def test_errors_and_limits(monkeypatch, code, says):
    monkeypatch.setattr("mini_agent.extras.sandbox.MAX_SECONDS", 1)
    Path("a.txt").write_text("no folder was given")
    result = python_tool()(code=code)
    assert isinstance(result, Failure) and says in result and len(result) < 5000


def test_it_sees_only_its_folder_and_only_to_read(tmp_path):
    Path("w").mkdir()
    for name in ("w/a.txt", "w/.env", "w/k.pem", "outside"):
        Path(name).write_text("hello" if name == "w/a.txt" else "secret")
    Path("w/link").symlink_to(tmp_path / "outside")
    run = python_tool(folder="w")
    assert run(code="open('a.txt').read()") == "hello"
    assert (
        run(code="from pathlib import Path\n[p.name for p in Path('.').iterdir()]") == "['a.txt']"
    )
    for name in (".env", "k.pem", "link", "../outside", tmp_path / "outside"):
        assert isinstance(run(code=f"open({str(name)!r}).read()"), Failure)
    for code in ("open('a.txt', 'w')", "from pathlib import Path\nPath('b').write_text('x')"):
        assert "PermissionError" in run(code=code)
    assert Path("w/a.txt").read_text() == "hello" and not Path("w/b").exists()


@pytest.mark.skipif(os.name == "nt", reason="uses a POSIX shell")
def test_a_command_gets_no_keys_has_a_time_limit_and_leaves_nothing_running(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "secret")
    monkeypatch.setattr("builtins.input", lambda prompt: "y")
    run = shell_tool(".", timeout=1)
    assert run(command='echo "<$OPENAI_API_KEY>"; exit 3') == "<>\n\n[exit status 3]"
    assert run(command="(sleep 0.8; touch left) &") == "[exit status 0]"
    flood = run(command="yes")
    assert flood.endswith("[stopped after 1 seconds]") and len(flood) < 20_000
    time.sleep(0.1)
    assert not Path("left").exists()
