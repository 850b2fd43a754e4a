import os
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from loopback import calling

from mini_agent import AgentError
from mini_agent.cli import main
from mini_agent.extras.workspace import Workspace


@pytest.fixture
def workspace(tmp_path):
    Path("w/build").mkdir(parents=True)
    files = {"a.py": "x = 1\ny = 2\n", ".gitignore": "build/\n", "build/b.py": "x", "k.pem": "x"}
    for name, text in files.items():
        Path("w", name).write_text(text)
    Path("outside").write_text("x")
    Path("w/link").symlink_to(tmp_path / "outside")
    return Workspace("w")


@pytest.mark.parametrize("repository", [False, True])
def test_listing_and_searching_skip_what_is_ignored_or_off_limits(workspace, repository):
    if repository:
        subprocess.run(["git", "init", "-q", "w"], check=True)
    assert (workspace.list_files(), workspace.search_files("X")) == ("a.py\n", "a.py:1: x = 1\n")
    Path("w/many").write_text("z\n" * 9000)
    assert "start_line=" in workspace.search_files("z")
    assert workspace.search_files("z", start_line=9000) == "many:9000: z\n"


@pytest.mark.parametrize("name", ["../outside", "link", ".git/hooks/x", "k.pem", ".env"])
def test_nothing_off_limits_is_written(workspace, name):
    with pytest.raises(PermissionError):
        workspace.write_file(name, "changed")
    with pytest.raises(PermissionError):
        workspace.edit_file(name, "x", "changed")


@given(st.sampled_from(["\n", "\r\n", "\r"]), st.sampled_from(["", "\ufeff"]), st.text("é\\1$\n"))
def test_an_edit_keeps_line_ends_bom_and_mode_and_can_be_undone(workspace, end, bom, new):
    path, before = Path("w/f"), f"{bom}a{end}b{end}c{end}d".encode()
    path.write_bytes(before)
    path.chmod(0o751)
    workspace.read_local_file("f")
    assert workspace.edit_file("f", "b\nc", new) == "Saved f."
    assert path.read_bytes() == f"{bom}a\n{new}\nd".replace("\n", end).encode()
    workspace.undo()
    assert path.read_bytes() == before and (os.name == "nt" or path.stat().st_mode & 0o777 == 0o751)


def test_an_edit_that_could_do_damage_is_refused(workspace):
    assert workspace.edit_file("a.py", "y = 3", "").endswith("y = 2")
    assert "more than once" in workspace.edit_file("a.py", " = ", "")
    assert "Read it before" in Workspace("w").write_file("a.py", "")
    workspace.read_local_file("a.py")
    Path("w/a.py").write_text("x = 1  # mine")
    with pytest.raises(ValueError, match="changed since"):
        workspace.edit_file("a.py", "x = 1", "x = 2")
    Path("w/old.txt").write_text("café 1", encoding="cp1252")
    with pytest.raises(ValueError, match="own encoding"):
        workspace.edit_file("old.txt", "1", "2")
    workspace.read_local_file("old.txt", encoding="cp1252")
    workspace.edit_file("old.txt", "1", "2")
    assert Path("w/old.txt").read_bytes() == b"caf\xe9 2"


def test_diff_and_undo(workspace):
    workspace.edit_file("a.py", "1", "7"), workspace.edit_file("a.py", "7", "<b>\x1b")
    workspace.write_file("new/n.txt", "hi")
    diff = workspace.diff()
    assert "-x = 1\n+x = <b>\\x1b\n" in diff and "+hi" in diff and "7" not in diff
    assert "&lt;b&gt;" in diff._repr_html_()
    Path("w/a.py").write_text("mine")
    with pytest.raises(AgentError, match="left as it is"):
        workspace.undo()
    assert Path("w/a.py").read_text() == "mine" and not Path("w/new/n.txt").exists()


def test_the_coding_chat_asks_and_its_undo_restores_files(server, monkeypatch, capsys):
    Path("a.py").write_text("x = 1\n")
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
