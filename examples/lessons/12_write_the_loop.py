"""Lesson 12: your turn. Write `run_agent`, then run this file. It tells you what is still wrong."""

import sys

from check import check

from mini_agent import Function, Message, Model


def run_agent(llm: Model, tools: dict[str, Function], prompt: str, max_calls: int = 5) -> str:
    """Return the model's answer to `prompt`, running the tools that it asks for on the way.

    `llm(messages)` returns one of these (the checker's model already knows the tools):
        {"role": "assistant", "content": "the answer"}
        {"role": "assistant", "content": None, "tool_calls": [
            {"id": "c1", "function": {"name": "add", "arguments": '{"a": 1, "b": 2}'}}]}
    Answer each call with {"role": "tool", "tool_call_id": "c1", "content": "3"}, even if it fails.
    After `max_calls` model calls with no answer, raise RuntimeError.
    """
    messages: list[Message] = []
    # Exercise 12: replace the next line with your loop.
    return f"Not written yet: {messages}"


if __name__ == "__main__":
    sys.exit(check(12, sys.modules[__name__]))
