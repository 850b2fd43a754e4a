"""Show a reply while it is being written.

    agent = MiniAgent(model=streaming(OpenAILLM(), lambda text: print(text, end="", flush=True)))

We ask the server for a stream, show its text, and let deltas.py glue the fragments together.
The loop still gets one whole message.
"""

from collections.abc import Callable
from typing import Any

import pydantic_core

from ...agent import READ_STREAM, Json, Message, Model, setting
from .deltas import assemble, assemble_response

OnText = Callable[[str], object]


def streaming(llm: Model, on_text: OnText) -> Model:
    """Wrap a model so that `on_text` gets each piece of its text as it arrives."""

    def streamed(messages: list[Message], **options: Any) -> Message:
        if messages[-1].get("private"):
            return llm(messages, **options)  # A wrapper's own question. The person did not ask it.
        shown: list[str] = []
        starting = False

        def show(text: str) -> None:
            nonlocal starting
            if text:
                if starting and shown:  # A wrapper further in is trying again, so it starts over.
                    on_text("\n")
                    shown.clear()
                starting = False
                shown.append(text)
                on_text(text)

        def read_stream(chunks: Any, request: Json) -> Json:
            nonlocal starting
            starting = True
            in_json = "response_format" in request or "format" in request.get("text", {})
            read = assemble_response if "input" in request else assemble
            with chunks:  # Hang up on Ctrl-C, so that the server stops writing.
                return read(chunks, answer_only(show) if in_json else after_thinking(show))

        with setting(READ_STREAM, read_stream):
            reply = llm(messages, **options)
        if not reply.get("tool_calls"):  # Show what is left: all of it, if the model can't stream.
            text, so_far = reply.get("content") or "", "".join(shown)
            if "response_format" in options:
                text = answer_in(text)
            starting, so_far = False, so_far.strip() if so_far.strip() == text else so_far
            show(text.removeprefix(so_far) if text.startswith(so_far) else f"\n{text}")
        return reply

    return streamed


def after_thinking(on_text: OnText) -> OnText:
    """Hold back a <think> block at the start, which is not the answer."""
    held: str | None = ""

    def feed(text: str) -> None:
        nonlocal held
        if held is not None:
            held = (held + text).lstrip()
            if held.startswith("<think>"):
                _, closed, rest = held.partition("</think>")
                held = rest.lstrip() if closed else f"<think>{held[7:][-8:]}"
            if "<think>".startswith(held[:7]):
                return
            text, held = held, None
        on_text(text)

    return feed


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
