"""Every lesson and solution, and the tour: from recordings, and (slow) on the real model."""

import importlib
import io
import os
import re
import runpy
import subprocess
import sys
from contextlib import nullcontext
from types import SimpleNamespace

import check
import exercises
import nbclient
import nbformat
import prepare
import pytest
import solutions
from conftest import ROOT

from mini_agent import AgentError

pytestmark = pytest.mark.usefixtures("smol")
FOLDER = ROOT / "examples/lessons"
SHOWS = {
    1: "-> 7006652",
    2: "(?s)add -> 8.*multiply -> 16",
    3: "Edited list: .*orange",
    4: "age=34",
    5: "8760",
    6: "Outbox: ..Sam",
    7: "Note 2: ",
    8: "Replayed: .*2496",
    9: "count_stock -> 14",
    10: "Haddad",
    11: r"(?s)With approval \(real model\)(?!.*nothing stopped it).*Answer",
    12: r"TO DO 1\..*\n.*expected: .*Hi.*\n.*got: +\[\]",
    13: "(?s)Clear tools: [12] of 2.*' 0 of 1.*' 1 of 1",
    14: "Really: {1: 'pay the rent', 3: '(?i:buy) stamps'}\n$",
    15: "Really: .*room booked.*text to Sam",
    16: r"(?s)Route: to the manager.*Workflow: \$2300",
    17: r"Really refunded: \[4471\]",
    18: "Cited: returns.md. Really read: True",
    19: "20 calls to books_on",
    20: "(?s)trim: 0 of 1.*compact: 1 of 1.*model was sent: .*583.*After",
    21: "After: The test passes",
}
BOTH_WAYS = pytest.mark.parametrize(
    "how", ["recorded", pytest.param("live", marks=pytest.mark.slow)]
)


def lesson(number):
    (path,) = FOLDER.glob(f"{number:02}_*.py")
    return path


def replay(path):
    """Run a script from its recording, in a fresh process that has no model to fall back on."""
    env = os.environ | {"HF_HOME": "empty", "HF_HUB_OFFLINE": "1", "PYTHONPATH": str(FOLDER)}
    command = [sys.executable, path, "--recorded"]
    return subprocess.run(command, input="y\n", text=True, capture_output=True, env=env)


@pytest.mark.parametrize("number", SHOWS)
def test_a_recorded_lesson(number):
    run = replay(lesson(number))
    assert re.search(SHOWS[number], run.stdout), run.stdout + run.stderr
    assert run.returncode == (number == 12)
    assert re.search("RECORDED.*run of SmolLM3-3B", run.stderr) or number == 12


@pytest.mark.slow
@pytest.mark.parametrize("number", SHOWS)
def test_a_live_lesson(number, monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", io.StringIO("y\n" * 3))
    with pytest.raises(SystemExit) if number == 12 else nullcontext():
        runpy.run_path(str(lesson(number)), run_name="__main__")
    print(out := capsys.readouterr().out)
    assert re.search(SHOWS[number], out)


@BOTH_WAYS
def test_a_refusal_in_lesson_6(how, monkeypatch, capsys):
    tape = FOLDER / "recordings/06_approval.jsonl"
    said_yes = tape.read_text(encoding="utf-8").partition("\n")[2]
    monkeypatch.setattr(sys, "stdin", io.StringIO("n\n"))
    monkeypatch.setattr(sys, "argv", ["lesson", *["--recorded"] * (how == "recorded")])
    runpy.run_path(str(lesson(6)), run_name="__main__")
    if os.environ.get("COURSE_RECORD"):  # One recording holds both branches.
        tape.write_text(tape.read_text(encoding="utf-8") + said_yes, encoding="utf-8")
    assert "Outbox: []" in capsys.readouterr().out


@pytest.mark.parametrize(("number", "old"), [(1, "1234"), (13, "Count the copies of the")])
def test_an_edit_that_leaves_the_recording_says_what_to_do(number, old, tmp_path):
    edited = tmp_path / lesson(number).name
    edited.write_text(lesson(number).read_text(encoding="utf-8").replace(old, "99"))
    run = replay(edited)
    assert run.returncode == 1 and "run this again without" in run.stderr


@BOTH_WAYS
@pytest.mark.parametrize("number", SHOWS)
def test_a_solution(number, how, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["check.py", str(number), "--solution"])
    sys.argv += ["--recorded"] * (how == "recorded")
    assert check.main() == 0 and "is done" in capsys.readouterr().out


def test_a_right_answer_in_other_words_passes_on_a_recording(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["check.py", "--recorded"])
    work = SimpleNamespace(DESCRIPTIONS={"book_a": "Count pages.", "book_b": "Give the year."})
    assert check.check(13, work) == 0 and "every scripted check" in capsys.readouterr().out


@pytest.mark.parametrize("number", SHOWS)
def test_an_unsolved_exercise_says_what_it_got_and_expected(number, monkeypatch, capsys):
    monkeypatch.setattr(check, "lesson_model", pytest.fail)
    work = importlib.import_module(lesson(12).stem) if number == 12 else exercises
    assert check.check(number, work) == 1
    assert re.search(r"TO DO .+\n +expected: .+\n +got: .+", capsys.readouterr().out)
    assert f"# Exercise {number}" in lesson(number).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda sent: sent[::-1], "TO DO 4."),
        (lambda sent: [m | {"content": 6} if "tool_call_id" in m else m for m in sent], "[6]"),
        (
            lambda sent: [m | {"tool_call_id": "c0"} if m["role"] == "tool" else m for m in sent],
            "TO DO 7.",
        ),
    ],
)
def test_the_loops_checker_finds_a_fault(spoil, complaint, capsys):
    def run_agent(llm, *rest, **named):
        return solutions.run_agent(lambda sent: llm(spoil(sent)), *rest, **named)

    assert check.check(12, SimpleNamespace(run_agent=run_agent)) == 1
    assert complaint in capsys.readouterr().out


@BOTH_WAYS
def test_the_tour(how):
    tour = nbformat.read(ROOT / "examples/tour.ipynb", 4)
    for cell in tour.cells:
        cell.source = cell.source.replace("recorded=False", f"recorded={how == 'recorded'}")
    nbclient.execute(tour, cwd=str(ROOT / "examples"), timeout=900)
    shown = nbformat.writes(tour)
    assert "mathjax_ignore" in shown and ("RECORDED" in shown) == (how == "recorded")


def test_a_machine_without_room_is_told_what_to_do(monkeypatch, tmp_path):
    monkeypatch.setenv("HF_HOME", str(tmp_path / "new"))
    monkeypatch.setattr(prepare, "MODULES", "json")
    monkeypatch.setattr(prepare, "MEMORY_GB", 0)
    monkeypatch.setattr(prepare.shutil, "disk_usage", lambda path: SimpleNamespace(free=3e9))
    with pytest.raises(AgentError, match="needs 10 GB.*not 3.0.*--recorded"):
        prepare.check_machine()
    monkeypatch.setattr(prepare, "MODULES", "json no_such_package")
    with pytest.raises(AgentError, match=r"no_such_package.*\[course\]"):
        prepare.check_machine()
