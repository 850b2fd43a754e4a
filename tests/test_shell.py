"""The rule: commands and keys stay in hand."""

import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mini_agent.agent import learn_key
from mini_agent.extras.shell import KEPT_CHARS, environment, shell_tool

POSIX = pytest.mark.skipif(os.name == "nt", reason="uses a POSIX shell")


@pytest.fixture
def run(monkeypatch):
    monkeypatch.setattr("builtins.input", lambda prompt: "y")
    return lambda command, timeout=20: shell_tool(".", timeout)(command=command)


def has_ended(pid):
    for _ in range(200):
        if not psutil.pid_exists(pid) or psutil.Process(pid).status() == "zombie":
            return True
        time.sleep(0.05)
    return False


@given(
    st.sampled_from(["", "DB_", "MYSQL_", "my_app_"]),
    st.sampled_from(["PASS", "PASSWORD", "TOKEN", "API_KEY", "SECRET", "X_PWD", "passwd"]),
    st.sampled_from(["", "_2", "_PROD"]),
)
def test_no_variable_named_like_a_secret_reaches_a_command(start, word, end):
    with pytest.MonkeyPatch.context() as patched:
        patched.setenv(start + word + end, "hunter2")
        assert "hunter2" not in environment().values()


@POSIX
def test_git_keeps_its_settings_and_waits_for_no_editor(run, monkeypatch):
    for number, (key, value) in enumerate(
        {"user.name": "A", "user.email": "a@example.org"}.items()
    ):
        monkeypatch.setenv(f"GIT_CONFIG_KEY_{number}", key)
        monkeypatch.setenv(f"GIT_CONFIG_VALUE_{number}", value)
    monkeypatch.setenv("GIT_CONFIG_COUNT", "2")
    monkeypatch.setenv("EDITOR", "sleep 99; true")
    assert run("git init -q; git config user.name") == "A\n[exit status 0]"
    assert run("git commit --allow-empty").endswith("[exit status 1]")


@POSIX
def test_it_names_its_shell_and_shows_a_traceback_by_the_projects_names(run):
    assert "bash" in shell_tool(".").description
    Path("vars").write_text("A=1")
    Path("t.py").write_text("1 / 0")
    assert run("source vars; echo $A; exit 3") == "1\n[exit status 3]"
    assert 'File "t.py", line 1' in run(f"{sys.executable} t.py")


@POSIX
def test_a_flood_is_stopped_and_a_key_is_hidden_before_the_cut(run):
    flood = run("yes", timeout=1)
    assert flood.endswith("[stopped after 1 seconds]") and len(flood) < 20_000
    learn_key(key := "sk-" + "Z9" * 40)
    Path("f").write_text(key + "x" * (KEPT_CHARS - 40))
    assert "Z9" not in run("cat f")


@POSIX
@pytest.mark.parametrize("start", ["", "setsid", "env -i"])
def test_output_survives_a_child_that_outlives_the_command_and_the_child_is_ended(run, start):
    pid, ending = run(f"{start} sleep 99 & echo $!; sleep 0.2").splitlines()
    assert "background job, which was ended" in ending and has_ended(int(pid))


@POSIX
def test_a_command_ends_when_the_agent_is_killed():
    code = "from mini_agent.extras.shell import shell_tool\n"
    code += "shell_tool('.')(command='sleep 99 & echo $! > p; mv p pid; wait')"
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE) as agent:
        agent.stdin.write(b"y\n"), agent.stdin.flush()
        while not Path("pid").exists() and agent.poll() is None:
            time.sleep(0.05)
        agent.kill()
    assert has_ended(int(Path("pid").read_text()))


def test_on_any_system_a_command_has_plain_line_ends_a_status_and_a_time_limit(run):
    Path("t.py").write_text("print('a'); print('b'); raise SystemExit(3)")
    Path("slow.py").write_text("import os, time; print(os.getpid(), flush=True); time.sleep(99)")
    assert run(f'"{sys.executable}" t.py') == "a\nb\n[exit status 3]"
    pid, ending = run(f'"{sys.executable}" slow.py', timeout=4).split("\n")
    assert ending == "[stopped after 4 seconds]" and has_ended(int(pid))
