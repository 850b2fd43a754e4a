"""What several extras need to know about messages."""

import re

from ...agent import Message

# The end of a result that is one page of several. agent.py's `page` writes it.
NEXT_PAGE = re.compile(r"\n\[There is more\. Call again with start_line=(\d+)\.\]\Z")


def aside(text: str) -> Message:
    """Make a user message that a wrapper, not the person, says to the model."""
    return {"role": "user", "content": text, "aside": True}


def shared_start(first: list[Message], second: list[Message]) -> int:
    """Count the messages at the start of two lists that are the same."""
    same = [one == other for one, other in zip(first, second, strict=False)]
    return [*same, False].index(False)
