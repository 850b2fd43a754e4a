"""`mini-agent --code`, with a scripted server."""

import io
import os
import sys
from pathlib import Path

from loopback import calling

from mini_agent.cli import main


def test_the_coding_chat_asks_and_its_undo_restores_files(server, monkeypatch, capsys):
    Path("a.py").write_bytes(b"x = 1\n")
    Path("AGENTS.md").write_text("Use tabs.")
    edits = [calling("edit_file", filepath="a.py", old=old, new=new) for old, new in ("12", "23")]
    server.play(edits[0], "ok", edits[1], "ok", edits[1], "ok")
    lines = ["one", "y", "two", "y", "/diff", "/undo", "three", "n", "q"]
    monkeypatch.setattr("builtins.input", lambda prompt: lines.pop(0))
    assert main(["--code"]) == 0
    out, err = capsys.readouterr()
    assert "-x = 1\n+x = 3" in out and "-x = 2\n+x = 3" in err
    assert Path("a.py").read_text() == "x = 2\n" and "Use tabs." in str(server.requests[0])


def test_with_nobody_to_answer_nothing_is_written_or_run(server):
    write = calling("write_file", filepath="a", content="x")
    server.play(write, calling("shell", command="echo x > b"), "ok")
    assert main(["--code", "go"]) == 0
    assert not os.listdir() and str(server.requests[2]).count("nobody was there") == 2


def test_it_says_which_files_changed_whatever_the_model_claims(server, monkeypatch, capsys):
    server.play("I added it.", calling("write_file", filepath="a.py", content="x"), "Done.")
    monkeypatch.setattr(sys, "stdin", io.StringIO("one\ntwo\ny\n"))
    assert main(["--code", "--quiet", "--approve"]) == 0
    said = [line for line in capsys.readouterr().err.splitlines() if "Files changed" in line]
    assert [line.rpartition("edits: ")[2] for line in said] == ["none.", "a.py."]


def test_a_resumed_chat_has_todays_notes_and_does_not_half_undo(server, monkeypatch, capsys):
    Path("AGENTS.md").write_text("Use tabs.")
    Path("inner").mkdir()
    monkeypatch.chdir("inner")
    server.play(calling("write_file", filepath="a.py", content="x"), "Done.", "Hello.")
    for text, status in (("one\ny\n", 0), ("/undo\nhi\n", 1)):
        monkeypatch.setattr(sys, "stdin", io.StringIO(text))
        assert main(["--code", "--conversation", "c.json"]) == status
        Path("../AGENTS.md").write_text("Use spaces.")
    assert "nothing is undone" in capsys.readouterr().err and Path("a.py").exists()
    first, last = server.requests[0]["messages"], server.requests[-1]["messages"]
    assert "Use tabs." in first[0]["content"] and "Use spaces." in last[0]["content"]
    assert len(last) == 6


def test_notes_that_do_not_fit_are_named_as_the_cause(server, capsys):
    Path("AGENTS.md").write_text("Be careful. " * 2000)
    assert main(["--code", "--context", "6000", "hi"]) == 1
    assert "AGENTS.md makes the system prompt" in capsys.readouterr().err
