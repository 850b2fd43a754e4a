import io
import signal
import sys
import sysconfig
import threading
from functools import partial
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen, check_output

import demo
import pytest
from loopback import calling, failure, step

from mini_agent import __version__
from mini_agent.cli import main

COMMAND = str(Path(sysconfig.get_path("scripts"), "mini-agent"))


@pytest.mark.parametrize("quiet", [[], ["--quiet"]])
def test_the_answer_goes_to_stdout_and_the_trace_to_stderr(server, capsys, quiet):
    server.play(step(name="calculator", expression="6*7"), step("42\x1b[2J"))
    assert main(["6*7?", "--react", "--model", "named", "--trace", "t.html", *quiet]) == 0
    out, err = capsys.readouterr()
    assert out == "42\\x1b[2J\n" and "Model: named" in err and ("calculator" in err) != bool(quiet)
    assert "6*7?" in Path("t.html").read_text()


@pytest.mark.parametrize(
    "flags",
    [
        [],
        ["--conversation", "mine"],
        ["--trace", "mine"],
        ["--conversation", "no/dir"],
        ["--model", "local:none.gguf"],
    ],
)
def test_a_failure_is_one_line_and_harms_nothing(server, capsys, flags):
    Path("mine").write_text("mine")
    assert main(["hi", "--quiet", *flags]) == 1
    out, err = capsys.readouterr()
    assert not out and err.splitlines()[-1].startswith("mini-agent: ") and err.count("\n") <= 2
    assert Path("mine").read_text() == "mine"


def test_a_piped_chat_survives_errors_and_resumes(server, monkeypatch, capsys):
    def chat(text, status=0):
        monkeypatch.setattr(sys, "stdin", io.StringIO(text))
        assert main(["--conversation", "c.json", "--approve"]) == status
        return capsys.readouterr().out

    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret-key")
    server.play(
        calling("calculator", expression="1"), "first sk-secret-key", failure(400, "no"), "second"
    )
    out = chat("one\nnot now\ntwo\n/undo\n/tools\n/usage\nq\nnever\n", status=1)
    assert (
        out.startswith("first [key hidden]\nRemoved 1")
        and "web_search: " in out
        and "30 total" in out
    )
    out = chat("three\n/messages\n/reset\n/messages\n/undo")
    assert "reason: not now" in out and '"two"' not in out and "Removed 6" in out
    assert "Restored 6" in out and "three" in Path("c.json").read_text()


def test_piped_text_goes_with_the_question(server, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("\ufeffa\r\nb\r\n"))
    server.play("ok")
    assert main(["summarise"]) == 0
    assert server.requests[0]["messages"][-1]["content"] == "summarise\n\na\nb"


def test_a_piped_question_is_not_taken_for_leave_to_search(server, monkeypatch, capsys):
    Path("f").write_text("private")
    server.play(
        calling("read_local_file", filepath="f"), calling("web_search", query="q"), "a", "b"
    )
    monkeypatch.setattr(sys, "stdin", io.StringIO("one\nyes\n"))
    assert main([]) == 0
    assert capsys.readouterr().out == "a\nb\n" and "nobody was there" in str(server.requests[2])


def test_a_second_chat_on_one_file_is_refused(server, capsys):
    server.play("first answer")
    with Popen([COMMAND, "--conversation", "c.json"], stdin=PIPE, stdout=PIPE, text=True) as first:
        print("hi", file=first.stdin, flush=True)
        assert first.stdout.readline() == "first answer\n"
        assert main(["hi", "--conversation", "c.json"]) == 1
    assert "another process" in capsys.readouterr().err
    assert "first answer" in Path("c.json").read_text()


@pytest.mark.parametrize("flags", [[], ["--model", "local:none.gguf"]])
def test_a_failed_start_leaves_the_earlier_page(server, flags):
    server.play("earlier")
    assert [main(["hi", "--trace", "t.html", *each]) for each in ([], flags)] == [0, 1]
    assert "earlier" in Path("t.html").read_text()


def test_the_version_and_a_reader_that_has_left(server):
    assert check_output([COMMAND, "--version"], text=True) == f"mini-agent {__version__}\n"
    if sys.platform == "win32":
        return  # There, a closed pipe is only an "invalid argument", and is reported as one.
    server.play("line\n" * 50_000)
    with Popen([COMMAND, "hi", "--quiet"], stdin=DEVNULL, stdout=PIPE, stderr=PIPE) as process:
        process.stdout.close()
        assert process.stderr.read().decode().splitlines() == [
            f"Model: test-model at {server.url.removeprefix('http://')}"
        ]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_line_editing_and_ctrl_c_in_a_terminal(server):
    import pexpect

    asked, release = threading.Event(), threading.Event()
    server.play(lambda request: asked.set() or release.wait(20) and "late", "fine")
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # A background job ignores Ctrl-C.
    chat = pexpect.spawn(COMMAND, timeout=20, preexec_fn=heed)
    chat.expect("you> ")
    chat.sendline("slow")
    asked.wait(20)
    chat.sendintr()
    chat.expect("Stopped.*you> ")
    chat.sendline("bc\x01a")
    chat.expect("fine.*you> ")
    chat.sendeof()
    chat.expect(pexpect.EOF)
    release.set()
    assert chat.wait() == 0 and server.requests[1]["messages"][-1]["content"] == "abc"


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_pasted_lines_are_one_message_and_never_an_approval(server):
    import pexpect

    asked, typed = threading.Event(), threading.Event()
    write = calling("write_file", filepath="new", content="x")
    server.play(lambda request: asked.set() or typed.wait(20) and write, "I wrote it.")
    chat = pexpect.spawn(COMMAND, ["--code"], timeout=20)
    chat.expect("you> ")
    chat.send("one\ny\nthree\n")
    asked.wait(20)
    chat.sendline("y")
    chat.expect("waiting 1 s")  # Slow can be told from hung.
    typed.set()
    chat.expect("Ignored.*Allow it")
    chat.sendline("n")
    chat.expect("Files changed by its edits: none.*you> ")
    chat.close()
    assert server.requests[0]["messages"][-1]["content"] == "one\ny\nthree"
    assert not Path("new").exists()


def test_the_demo_finds_its_file_and_goes_on_without_search(server, capsys):
    server.play(
        calling("web_search", query="x"),
        "a",
        calling("read_local_file", filepath="sample.txt"),
        "b",
    )
    assert demo.main(["1", "2"]) == 0
    out = capsys.readouterr().out
    assert out.count("Search was unreachable") == 1 and "Harbour Lane" in out


def test_the_command_starts_without_importing_openai():
    code = "import sys, mini_agent.cli; print('openai' in sys.modules)"
    assert check_output([sys.executable, "-c", code], text=True).strip() == "False"
