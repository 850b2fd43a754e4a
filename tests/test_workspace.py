import json
import os
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from conftest import link, results
from hypothesis import given, settings
from hypothesis import strategies as st

from mini_agent import AgentError, MiniAgent
from mini_agent.agent import learn_key
from mini_agent.extras.context import compact, trim
from mini_agent.extras.react import react
from mini_agent.extras.replay import call, scripted
from mini_agent.extras.workspace import Workspace

NEEDS_GIT = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")


@pytest.fixture
def workspace(tmp_path):
    Path("w/build").mkdir(parents=True)
    files = {"a.py": "x = 1\ny = 2\n", ".gitignore": "build/\n", "build/b.py": "x", "k.pem": "x"}
    for name, text in files.items():
        Path("w", name).write_bytes(text.encode())
    Path("outside").write_text("x")
    return Workspace("w")


@NEEDS_GIT
@pytest.mark.parametrize("repository", [False, True])
def test_listing_and_searching_skip_what_is_ignored_or_off_limits(workspace, repository):
    if repository:
        subprocess.run(["git", "init", "-q", "w"], check=True)
    assert workspace.list_files() == "a.py\n"
    link("w/link", Path("outside").resolve())
    gap = "[Could not look at 1, among them: link (a link)]\n"
    assert workspace.list_files() == f"a.py\n{gap}"
    assert workspace.search_files("X") == f"a.py:1: x = 1\n{gap}"
    Path("w/many").write_text("z\n" * 9000)
    assert "start_line=" in workspace.search_files("z")
    assert workspace.search_files("z", start_line=9000) == f"many:9000: z\n{gap}"


@pytest.mark.parametrize("name", ["../outside", "link", ".git/hooks/x", "k.pem", ".env"])
def test_nothing_off_limits_is_written(workspace, name):
    if name == "link":
        link("w/link", Path("outside").resolve())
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
    with pytest.raises(AgentError, match="a.py has been changed since, so nothing is undone"):
        workspace.undo()
    assert Path("w/a.py").read_text() == "mine" and Path("w/new/n.txt").exists()


def play(workspace, *replies, wrap=lambda llm: llm):
    model = wrap(scripted(*replies, "ok"))
    agent = MiniAgent(model=model, tools=workspace.tools, max_tool_iters=99, verbose=False)
    agent.run("go")
    return agent


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


# ---- No text is destroyed that the model has not seen.

MOVES = [call("read_local_file", filepath="f", start_line=line) for line in (1, 1, 17, 33, 20)]
MOVES += [call("edit_file", filepath="f", old=old, new="") for old in ("absent", "L3 ", "L40 ")]
MOVES += [call("search_files", text="L7 "), call("write_file", filepath="f", content="gone")]


@given(st.lists(st.sampled_from(MOVES), max_size=6), st.booleans(), st.sampled_from([3000, 10**6]))
def test_a_line_is_overwritten_only_if_the_model_was_sent_it(tmp_path_factory, moves, once, limit):
    folder, sent = tmp_path_factory.mktemp("w"), []
    lines = [f"L{number} ".ljust(990, "x") + f"end{number}." for number in range(1, 46)]
    (folder / "f").write_text("\n".join(lines))
    moves = [*moves, MOVES[-1]]
    if once:  # All in one reply, so the model has seen no result when it asks for the write.
        moves = [{"tool_calls": [move["tool_calls"][0] for move in moves]}]

    def watched(llm):
        return trim(lambda messages, **_: sent.append(str(messages)) or llm(messages), limit)

    play(Workspace(folder), *moves, wrap=watched)
    known = "".join(sent[:-1]) + (folder / "f").read_text()
    assert all(f"end{number}." in known for number in range(1, 46))


@pytest.mark.parametrize("shorten", [trim, compact])
@pytest.mark.parametrize("order", ["inside react", "outside react", "twice"])
def test_a_page_that_was_cut_is_not_seen_whatever_the_order_of_wrappers(workspace, shorten, order):
    Path("w/f").write_text(before := "".join(f"line {number}\n" for number in range(1200)))
    actions = [{"name": "read_local_file", "arguments": {"filepath": "f"}}]
    actions += [{"name": "write_file", "arguments": {"filepath": "f", "content": "gone"}}]
    steps = [json.dumps({"action": action}) for action in [*actions, {"answer": "Done."}]]

    def llm(messages, **options):
        return {"content": "Notes." if "private" in messages[-1] else steps.pop(0)}

    model = {
        "inside react": react(shorten(llm, 3000)),
        "outside react": shorten(react(llm), 3000),
        "twice": shorten(react(shorten(llm, 50_000)), 3000),
    }[order]
    agent = MiniAgent(model=model, tools=workspace.tools)
    agent.run("Replace f.")
    assert "have not seen" in results(agent)[1] and Path("w/f").read_text() == before


def test_a_file_that_was_read_whole_can_be_replaced_and_the_loss_is_counted(workspace):
    Path("w/f").write_text("".join(f"L{number} {'x' * 990}\n" for number in range(45)))
    write = call("write_file", filepath="f", content="# ... the rest is unchanged")
    agent = play(workspace, MOVES[0], write, MOVES[2], MOVES[3], write)
    assert "start_line=17" in results(agent)[1]
    assert results(agent)[-1] == "Saved f. 45 of its 45 lines are gone."


def test_a_file_that_was_read_and_renamed_can_be_created_again(workspace):
    workspace.read_local_file("a.py")
    Path("w/a.py").rename("w/b.py")
    assert workspace.write_file("a.py", "new") == "Saved a.py."


def test_two_threads_lose_no_edit(workspace):
    with ThreadPoolExecutor(4) as pool:
        said = list(pool.map(lambda n: workspace.edit_file("a.py", "", f"n{n}\n"), range(40)))
    assert set(said) == {"Saved a.py."} and Path("w/a.py").read_text().count("n") == 40


# ---- What is shown is what happens.

TEXTS = st.lists(st.sampled_from(["a", "£5", "€5", " ", "\n", "\r\n", "\r"]), max_size=8).map(
    "".join
)


def patched(before, diff):
    """Apply a unified diff as a person would read it."""
    old, new, at = re.findall(r".*\n|.+", before), [], 0
    diff = diff.replace("\n\\ No newline at end of file", "\0")
    for line in diff.split("\n")[2:-1]:
        if hunk := re.match(r"@@ -(\d+)", line):
            start = max(int(hunk[1]) - 1, at)
            new, at = new + old[at:start], start
            continue
        new += [line[1:] + "\n"] * (line[0] != "-")
        at += line[0] != "+"
    return "".join(new + old[at:]).replace("\0\n", "").replace("\\r", "\r")


@given(TEXTS, TEXTS, st.sampled_from(["utf-8", "cp1252", "utf-16"]))
def test_the_diff_that_is_approved_is_the_change_in_bytes(tmp_path_factory, old, new, encoding):
    path, shown = tmp_path_factory.mktemp("w") / "f", []
    path.write_bytes(f"x{old}".encode(encoding))
    workspace = Workspace(path.parent, ask=True)
    read = call("read_local_file", filepath="f", encoding=encoding)
    model = scripted(read, call("write_file", filepath="f", content=f"y{new}"), "ok")
    agent = MiniAgent(model=model, tools=workspace.tools, verbose=False)
    agent.ask_person = lambda name, arguments, preview: not shown.append(preview)
    agent.run("go")
    assert shown == [workspace.diff()]
    assert patched(f"x{old}", shown[0]) == path.read_bytes().decode(encoding)


def test_two_line_ends_do_not_match_one(workspace):
    Path("w/f").write_bytes(b"a\r\nb")
    assert "old is not in f" in workspace.edit_file("f", "\n\n", "")


def test_the_diff_holds_no_failed_write_and_none_of_your_own_edits(workspace):
    Path("w/locked").write_text("a")
    Path("w/locked").chmod(0o444)
    with pytest.raises(AgentError, match="read-only"):
        workspace.edit_file("locked", "a", "b")
    workspace.edit_file("a.py", "x = 1", "x = 7")
    Path("w/a.py").write_text("mine")
    assert "locked" not in workspace.diff() and "mine" not in workspace.diff()
    assert "+x = 7" in workspace.diff()


# ---- Undo is whole, or it does nothing and says why.

NAMES = st.sampled_from(["old", "new", "d/new", "d/e/new"])


@given(st.lists(NAMES, min_size=1, max_size=5), st.none() | NAMES)
@settings(max_examples=50)
def test_undo_restores_everything_or_touches_nothing(tmp_path_factory, written, formatted):
    folder = tmp_path_factory.mktemp("w")
    (folder / "old").write_text("old")
    workspace, expected = Workspace(folder), snapshot(folder)
    workspace.read_local_file("old")
    for number, name in enumerate(written):
        workspace.write_file(name, str(number))
    if formatted in written:
        (folder / formatted).write_text("formatted")
        expected = snapshot(folder)
        with pytest.raises(AgentError, match=f"{formatted} has been changed since"):
            workspace.undo()
    else:
        workspace.undo()
    assert snapshot(folder) == expected


# ---- A tool never says "nothing there" about what it could not look at.

PLACES = st.sampled_from(["f", "d/f", "inner/f"])
ENCODINGS = st.sampled_from(["utf-8", "utf-8-sig", "cp1252", "utf-16"])


@NEEDS_GIT
@given(PLACES, ENCODINGS, st.sampled_from(["none", "sound", "broken"]))
@settings(max_examples=30)
def test_a_search_finds_the_text_or_names_the_file(tmp_path_factory, name, encoding, repository):
    folder = tmp_path_factory.mktemp("w")
    subprocess.run(["git", "init", "-q", folder / "inner"], check=True)
    if repository != "none":
        subprocess.run(["git", "init", "-q", folder], check=True)
    if repository == "broken":
        (folder / ".git/index").write_text("damaged")
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_text("un café", encoding=encoding)
    found = Workspace(folder).search_files("café")
    assert f"{name}:1: un café" in found or f"{name} (not UTF-8 text)" in found


# ---- Keys are hidden before any text is cut.


@given(st.integers(0, 300) | st.integers(15_800, 16_100))
def test_no_part_of_a_key_comes_through_a_cut(tmp_path_factory, gap):
    learn_key(key := "sk-" + "Q7" * 80)
    folder = tmp_path_factory.mktemp("w")
    (folder / "f").write_text(f"client{' ' * gap}{key}{' ' * gap}client2\n")
    looks = [call("search_files", text=text) for text in ("client", "client2")]
    looks += [call("read_local_file", filepath="f", start_line=line) for line in (1, 2)]
    looks += [call("edit_file", filepath="f", old="absent", new="")]
    assert "Q7" not in str(results(play(Workspace(folder), *looks)))
