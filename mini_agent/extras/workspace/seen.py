"""What the model has seen of a file. It may replace the whole only if it has seen the whole."""

import math
from dataclasses import dataclass, field
from typing import Any

from ...agent import Message, in_scope
from .._shared.messages import NEXT_PAGE


@dataclass
class Seen:
    data: bytes | None  # The file, as it was last read or written.
    encoding: str = "utf-8"
    # For each page: its first line, the next page's, its text, and the result that held it.
    pages: list[tuple[int, float, str, Message | None]] = field(default_factory=list)

    def add_page(self, start_line: int, text: str) -> None:
        more = NEXT_PAGE.search(text)
        self.pages.append((start_line, int(more[1]) if more else math.inf, text, this_result()))

    def first_unseen_line(self) -> float:
        """Return infinity if there is none."""
        line: float = 1 if self.data else math.inf
        for start, end, text, result in sorted(self.pages, key=lambda page: page[0]):
            if start <= line and was_shown(text, result):
                line = max(line, end)
        return line


def this_result() -> Any:
    return in_scope("results", [None])[-1]


def was_shown(text: str, result: Message | None) -> bool:
    """Tell whether the model had this text before it when it wrote its latest reply."""
    if not (agent := in_scope("agent")):
        return True  # No model is at work: a program is using the tools itself.
    latest = max(at for at, each in enumerate(agent.messages) if each["role"] == "assistant")
    if not (result and any(each is result for each in agent.messages[:latest])):
        return False
    whole = agent.messages[latest].get("saw_whole")  # `trim` and `compact` list what they spared.
    return text in result["content"] and (whole is None or result["tool_call_id"] in whole)
