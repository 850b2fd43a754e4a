"""What wrappers need in order to read a message list, and to speak to a model themselves."""

import re
from itertools import takewhile
from pathlib import Path
from typing import Any

from ...agent import READ_STREAM, Json, Message, Model, setting, tidy, total_usage, trace


def aside(text: str) -> Message:
    """Make a user message that a wrapper, not the person, says to the model."""
    return {"role": "user", "content": text, "aside": True}


def with_note(messages: list[Message], note: str) -> list[Message]:
    """Return the messages with a note, if there is one, at the end of the last."""
    noted = aside(f"{messages[-1]['content']}\n\nNote: {note}")
    return [*messages[:-1], noted] if note else messages


def is_task(message: Message) -> bool:
    """Tell whether this is a prompt from the person, which starts a new turn."""
    return message["role"] == "user" and not message.get("aside")


def steps_of_turn(messages: list[Message]) -> list[tuple[Json, str]]:
    """Return each call since the latest prompt, as {"name", "arguments"}, with its result."""
    turn = list(takewhile(lambda message: not is_task(message), reversed(messages)))[::-1]
    calls = [call["function"] for each in turn for call in each.get("tool_calls") or []]
    results = [each["content"] for each in turn if each["role"] == "tool"]
    return list(zip(calls, results, strict=False))


def shared_start(first: list[Message], second: list[Message]) -> int:
    """Count the messages at the start of two lists that are the same."""
    differing = (
        index for index, pair in enumerate(zip(first, second, strict=False)) if pair[0] != pair[1]
    )
    return next(differing, min(len(first), len(second)))


def both_ends(text: str) -> str:
    """Shorten a long prompt. What is asked stands before or after a pasted text, not inside it."""
    return text if len(text) <= 1000 else f"{text[:500]} [...] {text[-500:]}"


def read_chat(path: Path) -> list[Message]:
    """Read worked examples from a text in which each message starts with "user: " or the like."""
    parts = re.split(r"(?m)^(system|user|assistant): ", path.read_text(encoding="utf-8"))
    pairs = zip(parts[1::2], parts[2::2], strict=True)
    return [{"role": role, "content": text.strip(), "example": True} for role, text in pairs]


class Log:
    """The requests that a wrapper makes on the way to one reply, kept so that none is hidden."""

    def __init__(self, label: str, llm: Model) -> None:
        self.label, self.llm = label, llm
        self.replies: list[Message] = []
        self.notes: list[list[str]] = []

    def ask(self, messages: list[Message], **options: Any) -> Message:
        examples = sum("example" in message for message in messages)
        after = f", after {examples} of worked examples" if examples else ""
        own = len(messages) - examples
        self.note(f"sending {own} message{'s' * (own != 1)}{after}")
        self.replies.append(self.llm(messages, **options))
        return self.replies[-1]

    def ask_aside(self, messages: list[Message], question: str) -> str:
        """Ask a question of the wrapper's own. The reply is not streamed to the person."""
        with setting(READ_STREAM, None):
            reply = self.llm([*messages, aside(question) | {"private": True}], temperature=0)
        self.replies.append(reply)
        answer = (tidy(dict(reply), []).get("content") or "").strip()
        asked = f'"{" ".join(question.split()):.70}", after {len(messages)} fixed messages'
        self.note(f"asked aside {asked} -> {answer}")
        return answer

    def note(self, text: str) -> None:
        trace(self.label, text)
        self.notes.append([self.label, text])

    def totals(self) -> Json:
        """Return the fields that put all this into the reply, for the notebook and saved files."""
        return {"usage": total_usage(self.replies), "notes": self.notes}
