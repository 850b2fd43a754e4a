"""What a benchmark task is. The tasks are model-written, and their files and pages are made up."""

import copy
import functools
import re
from collections.abc import Callable
from dataclasses import dataclass


class World:
    """The tools of one task, and their state. Every task gets a new one.

    A subclass sets DATA, which is copied to `self.data`. Its public methods are the tools.
    """

    DATA = {}
    FILES = {}  # {name: text}, written to the agent's folder for read_local_file.
    PAGES = {}  # {title: text}. web_search finds a page by any word of its title.
    BUILT_INS = ()  # Any of "calculator", "read_local_file" and "web_search".

    def __init__(self):
        self.data = copy.deepcopy(self.DATA)
        self.calls = []  # (tool name, {argument: value}) for every call, built-in tools included.
        self.changed_by = set()  # The names of the tools whose calls changed `data`.

    def tools(self):
        from mini_agent import calculator, read_local_file

        def web_search(query: str) -> str:
            """Search the web for facts."""
            words = set(re.findall(r"\w+", query.lower()))
            titles = [title for title in self.PAGES if words & set(title.lower().split())]
            hits = [
                f"{number}. {title}\n   https://example.org/wiki\n   {self.PAGES[title]}"
                for number, title in enumerate(titles, 1)
            ]
            return "\n".join(hits) or "No results."

        shared = [calculator, read_local_file, web_search]
        own = [
            getattr(self, name)
            for kind in reversed(type(self).__mro__[:-2])
            for name, value in vars(kind).items()
            if callable(value) and not name.startswith("_")
        ]
        chosen = [tool for tool in shared if tool.__name__ in self.BUILT_INS] + own
        return [self._watched(tool) for tool in chosen]

    def _watched(self, tool):
        @functools.wraps(tool)
        def watched(**arguments):
            before = copy.deepcopy(self.data)
            self.calls.append((tool.__name__, arguments))
            result = tool(**arguments)
            if self.data != before:
                self.changed_by.add(tool.__name__)
            return result

        return watched


@dataclass
class Task:
    kind: str
    world: type[World]
    prompts: str | list[str]  # A list is a conversation. The last answer is the one checked.
    expected: float | str | Callable[[str, World], bool]  # In the answer, or check(answer, world).
    may_change: tuple[str, ...] = ()  # A change by any other tool is unasked, and fails the task.
    system: str | None = None  # None is MiniAgent's default system prompt.


def has(answer, expected):
    """Tell whether an answer holds a number (1,250.50 is 1250.5), or a text in any case."""
    if isinstance(expected, str):
        return expected.lower() in answer.lower()
    numbers = re.findall(r"\b\d+(?:,\d{3})*(?:\.\d+)?", answer)
    return any(abs(float(number.replace(",", "")) - expected) < 0.006 for number in numbers)
