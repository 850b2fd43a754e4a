"""The manual's code runs, against a scripted server, and its copy of the loop is the real one."""

import inspect
import json
import re
import subprocess
import sys
import textwrap

import pytest
from conftest import ROOT
from loopback import completion

from mini_agent import MiniAgent

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def samples(page):
    return re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def test_the_readme_shows_the_real_loop():
    assert textwrap.dedent(inspect.getsource(MiniAgent.steps)) in samples(PAGES[0])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_samples_run_and_links_lead_somewhere(page, server):
    server.otherwise = completion('{"dollars": 391}')
    for sample in samples(page):
        if not sample.startswith("def steps"):
            subprocess.run([sys.executable, "-c", sample], check=True)
    for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / link).exists()


def test_the_exercise_checker_passes_a_solution_and_finds_a_fault(monkeypatch, capsys):
    monkeypatch.syspath_prepend(ROOT / "examples/lessons")
    from check_loop import check

    def solution(llm, tools, prompt, max_calls, catch=Exception):
        messages = [{"role": "user", "content": prompt}]
        for _ in range(max_calls):
            messages.append(reply := llm(messages))
            if not reply.get("tool_calls"):
                return reply["content"]
            for call in reply["tool_calls"]:
                try:
                    result = tools[call["function"]["name"]](
                        **json.loads(call["function"]["arguments"])
                    )
                except catch as error:
                    result = error
                messages.append(
                    {"role": "tool", "tool_call_id": call["id"], "content": str(result)}
                )
        raise RuntimeError

    assert check(solution)
    assert not check(lambda *given, **named: solution(*given, **named, catch=KeyError))
    assert "TO DO 8. Catch" in capsys.readouterr().out

    def spoiled(spoil):
        return lambda llm, *rest, **named: solution(lambda sent: llm(spoil(sent)), *rest, **named)

    assert not check(spoiled(lambda sent: sent[::-1]))
    assert not check(
        spoiled(
            lambda sent: [m | {"tool_call_id": "c0"} if m["role"] == "tool" else m for m in sent]
        )
    )
