"""Every lesson and solution, and the tour: from recordings, and (-m course) on the real model."""

import importlib
import io
import json
import os
import re
import runpy
import subprocess
import sys
from contextlib import suppress
from types import SimpleNamespace

import check
import demo
import exercises
import nbclient
import nbformat
import prepare
import pytest
import solutions
from conftest import ROOT
from course import checks
from wrong_answers import WRONG

from mini_agent import AgentError

pytestmark = pytest.mark.usefixtures("smol")
FOLDER = ROOT / "examples/lessons"
SHOWS = {
    1: "-> 7006652",
    2: "(?s)add -> 8.*multiply -> 16",
    3: "Edited list: .*orange",
    4: "age=34",
    5: "8,?760",
    6: "Outbox: ..Sam",
    7: "Note 2: ",
    8: "Replayed: .*2,?496",
    9: "(?s)count_stock -> 14(?!.*call . sell)",
    10: "(?s)Haddad.*Refunded order 4471",
    11: "stopped by approval",
    12: r"TO DO 1\..*\n.*input: +run_agent.*\n.*expected: .*Hi.*\n.*got: +\[\]",
    13: "(?s)Clear tools: [12] of 2.*' 0 of 1.*' 1 of 1",
    14: "rent.*stamps.*\nReally: {1: 'pay the rent', 3: '(?i:buy) stamps'}\n$",
    15: "(?s)With approval(?!.*nothing stopped it).*Answer",
    16: r"(?s)Route: to the manager.*Plan: \[x\].*Plan: \[ \].*Workflow: \$2300",
    17: "(?s)score . [01] of 2.*With it:.*2 of 2",
    18: "Cited: returns.md. Really read: True",
    19: "20 calls to books_on",
    20: "(?s)trim: 0 of 1.*compact: 1 of 1.*model was sent: .*583.*After",
    21: "After: The test passes",
    "demo": "(?s)7006652.*Haddad.*calculator -> 2300",
    "negotiation": "(?i)deal: Alice gets",
    "coding_agent": r"(?s)really changed.*\+    return sum\(prices\) - discount",
}
EXERCISES = range(1, 22)
LIVE = pytest.mark.course
BOTH_WAYS = pytest.mark.parametrize("how", ["recorded", pytest.param("live", marks=LIVE)])


def lesson(number):
    if isinstance(number, str):
        return FOLDER.parent / f"{number}.py"
    (path,) = FOLDER.glob(f"{number:02}_*.py")
    return path


def replay(path, typed="y\n" * 5):
    """Run a script from its recording, in a fresh process that has no model to fall back on."""
    env = os.environ | {"HF_HOME": "empty", "HF_HUB_OFFLINE": "1", "PYTHONPATH": str(FOLDER)}
    command = [sys.executable, path, "--recorded"]
    return subprocess.run(command, input=typed, text=True, capture_output=True, env=env)


@pytest.mark.parametrize("number", SHOWS)
def test_a_recorded_lesson(number):
    run = replay(lesson(number))
    assert re.search(SHOWS[number], run.stdout), run.stdout + run.stderr
    assert run.returncode == (number == 12)
    assert re.search("RECORDED.*run of SmolLM3-3B", run.stderr) or number in (11, 12)


def run_live(number, typed, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
    monkeypatch.setattr(sys, "argv", ["lesson", *demo.PROMPTS[:3] * (number == "demo")])
    monkeypatch.setenv("PATH", os.environ["PATH"])  # The coding example changes it.
    with suppress(SystemExit):
        runpy.run_path(str(lesson(number)), run_name="__main__")


@LIVE
@pytest.mark.parametrize("number", SHOWS)
def test_a_live_lesson(number, monkeypatch, capsys):
    run_live(number, "y\n" * 5, monkeypatch)
    print(out := capsys.readouterr().out)
    assert re.search(SHOWS[number], out)


REFUSED = {6: "Outbox: []", 21: "After: AssertionError", "coding_agent": "changed:\nnothing"}


@LIVE
def test_a_live_refusal(monkeypatch, capsys):
    tape = FOLDER / "course/recordings/06_approval.jsonl"
    said_yes = tape.read_text(encoding="utf-8").partition("\n")[2]
    run_live(6, "n\n" * 20, monkeypatch)
    if os.environ.get("COURSE_RECORD"):  # One recording holds both branches.
        tape.write_text(tape.read_text(encoding="utf-8") + said_yes, encoding="utf-8")
    print(out := capsys.readouterr().out)
    assert REFUSED[6] in out


@pytest.mark.parametrize("number", REFUSED)
@pytest.mark.parametrize("answer", ["n", "Not today."])
def test_a_refusal_stays_within_the_recording_and_says_what_is_replayed(number, answer):
    run = replay(lesson(number), f"{answer}\n" * 20)
    assert run.returncode == 0 and REFUSED[number] in run.stdout, run.stdout + run.stderr
    assert ("Not the model's words" in run.stdout) == (number == "coding_agent")
    assert ("reply to a plain no" in run.stderr) == (number == 6 and answer != "n")


@pytest.mark.parametrize(("number", "old"), [(1, "1234"), (13, "Count the copies of the")])
def test_an_edit_that_leaves_the_recording_says_what_to_do(number, old, tmp_path):
    edited = tmp_path / lesson(number).name
    edited.write_text(lesson(number).read_text(encoding="utf-8").replace(old, "99"))
    run = replay(edited)
    assert run.returncode == 1 and "run this again without" in run.stderr


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("book,price\nAtlas,$32.00\nDiary,$8.50\n", "Column price has '$32.00'"),
        ("book,price\nAtlas,32\nDiary,8.5\nMap,n/a\n", "Column price has 'n/a'"),
        ("Sales,,\nbook,copies,price\nAtlas,2,32\n", "names every column once"),
        ("", "names every column once"),
    ],
)
def test_a_csv_that_would_be_summed_wrongly_is_refused(text, said, tmp_path):
    (tmp_path / "mine.csv").write_text(text, encoding="utf-8")
    source = lesson(17).read_text(encoding="utf-8")
    edited = tmp_path / lesson(17).name
    edited.write_text(source.replace('FOLDER / "sales.csv"', 'Path("mine.csv")'), encoding="utf-8")
    assert said in replay(edited).stderr


@BOTH_WAYS
@pytest.mark.parametrize("number", EXERCISES)
def test_a_solution(number, how, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["check.py", str(number), "--solution"])
    sys.argv += ["--recorded"] * (how == "recorded")
    assert check.main() == 0 and "is done" in capsys.readouterr().out


def test_a_right_answer_in_other_words_passes_on_a_recording(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["check.py", "--recorded"])
    work = SimpleNamespace(DESCRIPTIONS={"book_a": "Count pages.", "book_b": "Give the year."})
    assert check.check(13, work) == 0 and "every scripted check" in capsys.readouterr().out


@pytest.mark.parametrize("number", EXERCISES)
def test_an_unsolved_exercise_says_what_it_got_and_expected(number, monkeypatch, capsys):
    monkeypatch.setattr(check, "lesson_model", pytest.fail)
    work = importlib.import_module(lesson(12).stem) if number == 12 else exercises
    assert check.check(number, work) == 1
    assert re.search(
        r"TO DO .+\n( +input: .+\n)+ +expected: .+\n +got: .+", capsys.readouterr().out
    )
    assert f"# Exercise {number}" in lesson(number).read_text(encoding="utf-8")


def verdict(number, name, answer, monkeypatch, capsys):
    """Return what the checker says of a wrong answer. It must not take a model to find out."""
    monkeypatch.setattr(check, "lesson_model", pytest.fail)
    assert check.check(number, SimpleNamespace(**{name: answer})) == 1
    assert checks.REAL not in (out := capsys.readouterr().out)
    return out.partition("TO DO ")[2]


HINTS = """with try; by name; not return; lists the cities; prompt with its answer; system prompt;
None; Allow the email; options on; by itself; whole name; other "to"; tools=[]; system prompt;
only it; Run the agent; every tool; unasked; one argument; describe; not by the words;
failed at first; three failing calls; not to tools; only that; book_a gives; with the tasks;
raise an error; whole addresses; a comma; Literal; class itself; whatever its words;
connection refuse; tool's result; every result; unasked; reason is a no; system prompt; Trim;
keep a good; undo a bad"""


@pytest.mark.parametrize("index", range(2 * len(EXERCISES)))
def test_a_wrong_answer_fails_with_a_hint(index, monkeypatch, capsys):
    assert WRONG[index][0] == index // 2 + 1
    said = verdict(*WRONG[index], monkeypatch, capsys)
    assert HINTS.split(";")[index].strip() in said.partition("\n")[0]
    assert re.search(r"\n( +input: .+\n)+ +expected: .+\n +got: ", said)


def without_try(call, functions):
    result = functions[call["function"]["name"]](**json.loads(call["function"]["arguments"]))
    return {"role": "tool", "tool_call_id": call["id"], "content": str(result)}


def loop(fault):
    def run_agent(llm, tools, prompt, max_calls=5):
        messages = [{"role": "user", "content": prompt}]
        reply = llm(messages)
        while fault == "spins":
            pass
        while reply["tool_calls"] if fault == "indexes" else reply.get("tool_calls"):
            if fault == "stops at content" and reply["content"]:
                break
            messages += [reply, *(solutions.answer_call(c, tools) for c in reply["tool_calls"])]
            reply = reply if fault == "asks once" else llm(messages)
        return reply["content"]

    return run_agent


@pytest.mark.parametrize(
    ("number", "name", "answer", "hint"),
    [
        (1, "answer_call", without_try, "(?s)with try.*at: .*in without_try"),
        (12, "run_agent", loop("stops at content"), "content and calls together"),
        (12, "run_agent", loop("asks once"), "inside your loop"),
        (12, "run_agent", loop("indexes"), r"(?s)^2\..*KeyError.*at: .*while reply\["),
        (12, "run_agent", loop("spins"), "still running after 2 seconds"),
    ],
)
def test_a_fault_is_named_with_its_line(number, name, answer, hint, monkeypatch, capsys):
    monkeypatch.setattr(checks, "SECONDS", 2)
    assert re.search(hint, verdict(number, name, answer, monkeypatch, capsys))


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
