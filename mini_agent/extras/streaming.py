"""Show a reply while it is being written.

    agent = MiniAgent(model=streaming(OpenAILLM(), lambda text: print(text, end="", flush=True)))

We ask the server for a stream, show its text, and let deltas.py glue the fragments together.
The loop still gets one whole message.
"""

from collections.abc import Callable
from typing import Any

import pydantic_core

from ..agent import Json, Message, Model
from .deltas import assemble

OnText = Callable[[str], object]


def streaming(llm: Model, on_text: OnText) -> Model:
    """Wrap a model so that `on_text` gets each piece of its text as it arrives."""

    def streamed(messages: list[Message], **options: Any) -> Message:
        shown: list[str] = []

        def show(text: str) -> None:
            if text:
                shown.append(text)
                on_text(text)

        def read_stream(chunks: Any, request: Json) -> Json:
            if shown:  # A wrapper further in is trying again, so the reply starts over.
                on_text("\n")
                shown.clear()
            with chunks:  # Hang up on Ctrl-C, so that the server stops writing.
                return assemble(chunks, answer_only(show) if "response_format" in request else show)

        reply = llm(messages, **options, read_stream=read_stream)
        if not reply.get("tool_calls"):  # Show what is left: all of it, if the model can't stream.
            text, so_far = reply.get("content") or "", "".join(shown)
            if "response_format" in options:
                text = answer_in(text)
            show(text.removeprefix(so_far) if text.startswith(so_far) else f"\n{text}")
        return reply

    return streamed


def answer_only(on_text: OnText) -> OnText:
    """Under react the text is JSON. Pass on only the words of the answer inside it."""
    raw, parsed, shown = "", 0, 0

    def feed(text: str) -> None:
        nonlocal raw, parsed, shown
        raw += text
        if len(raw) > parsed * 1.01:  # Parse less often as it grows, to stay linear.
            words, parsed = answer_in(raw), len(raw)
            on_text(words[shown:])
            shown = max(shown, len(words))

    return feed


def answer_in(text: str) -> str:
    try:
        step = pydantic_core.from_json(text[text.index("{") :], allow_partial="trailing-strings")
        return step["action"]["answer"] if isinstance(step["action"]["answer"], str) else ""
    except (ValueError, KeyError, TypeError):
        return ""
