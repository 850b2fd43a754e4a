"""The manual's code runs, against a scripted server, and its copy of the loop is the real one."""

import inspect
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
