"""Find out whether an agent works: run it on cases whose right outcome you know, and count.

    cases = [
        Case("What is 17 * 23?", "391"),
        Case(["Add milk.", "Remove it again."], lambda answer, agent: shopping == []),
    ]
    print(evaluate(new_agent, cases))  # 2 of 2 passed: 100% (95% interval 34% to 100%) ...

One good run proves little, and so do two, which is what the interval says. Check what the tools
did as well as what the model said, since a model can say "Removed" and remove nothing.
"""

import math
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..agent import Message, MiniAgent, html_block, html_row, printable, to_html, total_usage


class Case(NamedTuple):
    """What to say, and how to judge the outcome. A plain tuple will do too."""

    prompts: str | Sequence[str]  # Several prompts are one conversation.
    check: str | Callable[[str, MiniAgent], object]  # Words in the last answer, or a function.
    setup: Callable[[MiniAgent], object] | None = None  # Gets the new agent before any prompt.


@dataclass
class Outcome:
    case: Case
    problem: str  # Empty if the case passed.
    messages: list[Message]
    seconds: float


def evaluate(new_agent: Callable[[], MiniAgent], cases: Iterable[Sequence[Any]]) -> "Report":
    """Run each case on a fresh agent. `new_agent` should also reset any state that tools keep."""
    todo = [Case(*case) for case in cases]
    if not todo:
        raise ValueError("evaluate() needs at least one case.")
    outcomes: list[Outcome] = []
    for case in todo:
        show_progress(outcomes, len(todo))
        outcomes.append(attempt(new_agent(), case))
    show_progress(outcomes, len(todo))
    return Report(outcomes)


def attempt(agent: MiniAgent, case: Case) -> Outcome:
    if case.setup:
        case.setup(agent)
    prompts = [case.prompts] if isinstance(case.prompts, str) else case.prompts
    agent.verbose, start = False, time.perf_counter()
    try:
        answers = [agent.run(prompt, reset=False) for prompt in prompts]
        if isinstance(case.check, str):
            problem = "" if mentions(answers[-1], case.check) else f"{case.check!r} is missing"
        else:
            problem = "" if case.check(answers[-1], agent) else "the check failed"
    except Exception as error:  # One bad case must not cost the others.
        problem = f"{type(error).__name__}: {error}"
    return Outcome(case, problem, agent.messages, time.perf_counter() - start)


def mentions(answer: str, expected: str) -> bool:
    """Look for whole words and whole numbers, in any case: "5" is not in "15" or in "5.5"."""
    answer, expected = (re.sub(r"(?<=\d),(?=\d{3}\b)", "", text) for text in (answer, expected))
    whole = rf"(?<!\w)(?<!\d\.){re.escape(expected)}(?!\w|(?<=\d)\.\d*[1-9])"
    return bool(re.search(whole, answer, re.IGNORECASE))


def show_progress(outcomes: list[Outcome], total: int) -> None:
    done, failed = len(outcomes), sum(bool(outcome.problem) for outcome in outcomes)
    line = f"\r[{'#' * (20 * done // total):.<20}] {done}/{total}, {failed} failed"
    print(line, end="\n" if done == total else "", file=sys.stderr, flush=True)


class Report:
    """The outcome of every case. Print it, or let it end a notebook's cell."""

    def __init__(self, outcomes: list[Outcome]) -> None:
        self.outcomes = outcomes
        self.failures = [outcome for outcome in outcomes if outcome.problem]
        self.passed = len(outcomes) - len(self.failures)
        self.rate = self.passed / len(outcomes)
        self.seconds = sum(outcome.seconds for outcome in outcomes)
        self.tokens = sum(total_usage(each.messages)["total_tokens"] for each in outcomes)

    @property
    def interval(self) -> tuple[float, float]:
        """The range of true pass rates that fit this result: Wilson's 95% interval."""
        cases, z = len(self.outcomes), 1.96
        middle = self.passed + z**2 / 2
        margin = z * math.sqrt(self.passed * (1 - self.rate) + z**2 / 4)
        return max(0, middle - margin) / (cases + z**2), min(1, (middle + margin) / (cases + z**2))

    @property
    def summary(self) -> str:
        (low, high), cases = self.interval, len(self.outcomes)
        return (
            f"{self.passed} of {cases} passed: {self.rate:.0%} (95% interval {low:.0%} to "
            f"{high:.0%}). {self.seconds / cases:.1f} s and {self.tokens // cases:,} tokens a case."
        )

    def __repr__(self) -> str:
        lines = []
        for outcome in self.failures:
            lines += [f"Failed: {outcome.problem}", *transcript(outcome.messages), ""]
        return printable("\n".join([*lines, self.summary]))

    def _repr_html_(self) -> str:
        rows = [html_row("score", self.summary)]
        for outcome in self.failures:
            rows += ["<hr>", html_row("error", outcome.problem), to_html(outcome.messages)]
        return html_block(rows)


def transcript(messages: list[Message]) -> Iterator[str]:
    for message in messages:
        rows = [*message.get("notes", []), (message["role"], message.get("content"))]
        for call in message.get("tool_calls") or []:
            rows.append(("call", "{name} {arguments}".format(**call["function"])))
        for label, text in rows:
            if text:
                yield f"{label:>9} | {text!s:.500}".replace("\n", "\n          | ")
