"""How long the page takes to open, to step and to show a request, with a scripted model."""

import shutil
import statistics
import sys
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from mini_agent import MiniAgent

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from pages import Site


def milliseconds(page, press, done):
    start = time.perf_counter()
    page.evaluate(f"{press}.click()")
    page.wait_for_function(done, polling=10)
    return 1000 * (time.perf_counter() - start)


def measure(site, length):
    def new_agent():
        agent = MiniAgent(model=lambda messages, **_: {"content": "Yes."}, verbose=False)
        roles = ["user", "assistant"] * (length // 2)
        agent.messages += [{"role": role, "content": "A few words. " * 15} for role in roles]
        return agent

    site.serve(new_agent)
    start, visitor = time.perf_counter(), site.visit()
    opening, page, steps = time.perf_counter() - start, visitor.page, []
    step = "[...document.querySelectorAll('button')].find(b => b.textContent.trim() == 'Step')"
    for _ in range(5):
        visitor.waits_for_rows(rows := visitor.rows.count())
        page.get_by_label("Prompt").fill("And?")
        steps.append(
            milliseconds(page, step, f"document.querySelectorAll('.editable')[{rows + 1}]")
        )
    edit = "[...document.querySelectorAll('.editable button')].at(-1)"
    request = milliseconds(page, edit, "document.querySelectorAll('.cm-line').length > 5")
    print(f"{length} messages: opens in {opening:.1f} s,", end=" ")
    print(f"steps in {statistics.median(steps):.0f} ms, shows a request in {request:.0f} ms")


with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    for length in (20, 500):
        with Site(browser) as site:
            measure(site, length)
