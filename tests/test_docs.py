"""The manual's code runs, against a scripted server, and it agrees with the source."""

import ast
import inspect
import re
import subprocess
import sys
import textwrap

import pytest
from conftest import ROOT
from loopback import calling

from mini_agent import MiniAgent

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def samples(page):
    return re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def test_the_readme_shows_the_real_loop():
    assert textwrap.dedent(inspect.getsource(MiniAgent.steps)) in samples(PAGES[0])


def reply(request):
    """Script just enough of a model for the samples."""
    last = request["messages"][-1]
    if last["role"] == "user" and (item := re.match(r"A[dn]d (\w+)", last["content"])):
        return calling("add_item", f"call_{item[1]}", item=item[1])
    return "Lima." if "Peru" in last["content"] else '{"dollars": 391}'


PRINTS = {
    "README.md": ["['milk', 'eggs']"],
    "api.md": ["dollars=391.0", "2 of 2 passed"],
    "coding.md": ["-PORT = 80\n+PORT = 8080"],
    "loop.md": ["2 messages go out", "4 messages go out"],
}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_samples_do_what_they_say(page, server):
    server.otherwise = reply
    programs = [sample for sample in samples(page) if not sample.startswith("def steps")]
    out = "".join(subprocess.check_output([sys.executable, "-c", p], text=True) for p in programs)
    assert all(expected in out for expected in PRINTS.get(page.name, [])), out
    assert "-> Error" not in out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


def test_examples_import_only_documented_names():
    manual = "".join((ROOT / "docs" / name).read_text("utf-8") for name in ("api.md", "coding.md"))
    for path in ROOT.glob("examples/**/*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom) and str(node.module).startswith("mini_agent"):
                assert not re.search(r"\._|\.agent", node.module), path
                assert all(f"`{name.name}" in manual for name in node.names), (path, node.lineno)
