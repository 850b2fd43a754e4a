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
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from ..agent import Message, MiniAgent, html_rows, labelled, run_to_the_end, total_usage, transcript

# A number is one piece, with its sign and all its parts: -5, 1,250.50, 1/5, 17:30.
NUMBER = r"(?:(?<![\w)%])[-−][$€£]?)?(?:\d+|(?<![\w.])(?=\.\d))(?:,\d{3}(?!\d)|[./:]\d+)*"
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\ud7af"  # Thai, Chinese and the like.
PIECE = re.compile(rf"({NUMBER})|([{UNSPACED}]|[^\W\d{UNSPACED}][^\W{UNSPACED}]*|\S)")
SPARE_ZEROS = re.compile(r"^(-?\d*\.\d*?)0*$")  # 12.50 is 12.5


class Case(NamedTuple):
    """What to say, and how to judge the outcome. A plain tuple will do too."""

    prompts: str | Sequence[str]  # Several prompts are one conversation.
    check: str | Callable[[str, MiniAgent], object]  # Words in the last answer, or a function.
    setup: Callable[[MiniAgent], object] | None = None  # Gets the new agent before any prompt.


class Outcome(NamedTuple):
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
        outcomes.append(attempt(new_agent, case))
    show_progress(outcomes, len(todo))
    return Report(outcomes)


def attempt(new_agent: Callable[[], MiniAgent], case: Case) -> Outcome:
    prompts = [case.prompts] if isinstance(case.prompts, str) else case.prompts
    agent, start = None, time.perf_counter()
    try:
        agent = new_agent()
        run_to_the_end(case.setup and case.setup(agent))  # Either function may be async.
        agent.verbose, start = False, time.perf_counter()
        answer = [agent.run(prompt, reset=False) for prompt in prompts][-1]
        if isinstance(case.check, str):
            problem = "" if mentions(answer, case.check) else f"{case.check!r} is missing"
        else:
            problem = "" if run_to_the_end(case.check(answer, agent)) else "the check failed"
    except Exception as error:  # One bad case must not cost the others.
        problem = f"{type(error).__name__}: {error}"
    return Outcome(case, problem, agent.messages if agent else [], time.perf_counter() - start)


def mentions(answer: str, expected: str) -> bool:
    """Look for whole words and whole numbers, in any case: "5" is not in "15", "-5" or "1/5"."""
    return pieces(expected) in pieces(answer)


def pieces(text: str) -> str:
    """Put spaces around each word, number and sign, and spell each number in one way."""
    found = []
    for number, other in PIECE.findall(text.casefold()):
        number = number.translate(str.maketrans("−", "-", ",$€£"))
        found.append(other or SPARE_ZEROS.sub(r"\1", number).removesuffix("."))
    return f" {' '.join(found)} "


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
        self.interval = low, high = wilson_interval(self.passed, len(outcomes))
        rate = f"{self.rate:.0%} (95% interval {low:.0%} to {high:.0%})"
        cost = f"{self.seconds / len(outcomes):.1f} s and {self.tokens // len(outcomes):,} tokens"
        self.summary = f"{self.passed} of {len(outcomes)} passed: {rate}. {cost} a case."

    def rows(self) -> Iterable[tuple[str, str]]:
        for outcome in self.failures:
            yield "failed", outcome.problem
            yield from transcript(outcome.messages)
        yield "score", self.summary

    def __repr__(self) -> str:
        return "\n".join(labelled(label, text) for label, text in self.rows() if text)

    def _repr_html_(self) -> str:
        return html_rows(self.rows())


def wilson_interval(passed: int, cases: int, z: float = 1.96) -> tuple[float, float]:
    """Return the range of true pass rates that fit a result. This `z` makes it a 95% interval."""
    middle = passed + z**2 / 2
    margin = z * math.sqrt(passed * (1 - passed / cases) + z**2 / 4)
    return max(0, middle - margin) / (cases + z**2), min(1, (middle + margin) / (cases + z**2))
