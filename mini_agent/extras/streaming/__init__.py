"""Show a reply while it is being written.

    agent = MiniAgent(model=streaming(OpenAILLM(), lambda text: print(text, end="", flush=True)))

We ask the server for a stream, show its text, and let deltas.py glue the fragments together.
The loop still gets one whole message.
"""

from collections.abc import Callable
from typing import Any

import pydantic_core

from ...agent import CHAT, Json, Message, Model, in_scope, scoped, split_thinking
from .deltas import assemble, assemble_response


def streaming(llm: Model, on_text: Callable[[str], object]) -> Model:
    """Wrap a model so that `on_text` gets each piece of its text as it arrives."""

    def streamed(messages: list[Message], **options: Any) -> Message:
        if messages[-1].get("private"):
            return llm(messages, **options)  # A wrapper's own question. The person did not ask it.
        shown = ""

        def show(words: str) -> None:
            """Given all the words so far, pass on those that are new."""
            nonlocal shown
            goes_on = words.startswith(shown)
            if words != shown and (goes_on or not shown.rstrip().endswith(words.strip())):
                in_scope("stop_ticking", bool)()
                on_text(words.removeprefix(shown) if goes_on else f"\n{words}")  # It starts over.
                shown = words

        def read_stream(chunks: Any, request: Json, api: str) -> Json:
            text, read_to = "", 0

            def add(piece: str) -> None:
                nonlocal text, read_to
                text += piece
                if len(text) > read_to * 1.01:  # Less often as it grows, to stay linear.
                    read_to = len(text)
                    show(words_in(text, request))

            with chunks:  # Hang up on Ctrl-C, so that the server stops writing.
                response = (assemble if api == CHAT else assemble_response)(chunks, add)
            show(words_in(text, request))
            return response

        reply: Message = scoped(read_stream=read_stream).run(llm, messages, **options)
        if not reply.get("tool_calls"):  # Show what is left: all of it, if the model can't stream.
            show(words_in(reply.get("content") or "", options))
        return reply

    return streamed


def words_in(text: str, request: Json) -> str:
    """Return the part of a reply so far that is for the person: no thinking, no react form."""
    text = "" if "<think>".startswith(text.lstrip()) else split_thinking(text)[1]
    if "grammar" in request:
        return text.partition("\nAction: reply\n")[2]
    if "response_format" not in request:
        return text
    try:
        step = pydantic_core.from_json(text[text.index("{") :], allow_partial="trailing-strings")
        return step["action"]["answer"] if isinstance(step["action"]["answer"], str) else ""
    except (ValueError, KeyError, TypeError):
        return ""
