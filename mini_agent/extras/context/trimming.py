"""Shorten a request by leaving the oldest part out."""

import math
from collections.abc import Callable
from typing import Any

from ...agent import Message, Model, current_turn, is_prompt, notice, trace
from .fitting import cut_to_fit, note_what_was_seen, room_for_talk, size


def trim(llm: Model, max_tokens: int) -> Model:
    """Wrap a model so that each request, tools included, is at most about `max_tokens` long."""
    said = ""

    def trimming(messages: list[Message], **options: Any) -> Message:
        nonlocal said
        system = [message for message in messages if message["role"] == "system"]
        talk = [message for message in messages if message["role"] != "system"]
        room = room_for_talk(system, options, max_tokens)
        turn = kept = current_turn(talk)
        if size(turn) > room:  # Drop its oldest steps, and then cut the latest results.
            prompt, *steps = split(turn, lambda message: message["role"] == "assistant")
            latest = cut_to_fit(steps.pop() if steps else [], room - size(prompt), options)
            kept = prompt + newest(steps, room - size(prompt + latest)) + latest
        earlier = newest(split(talk[: -len(turn)], is_prompt), room - size(kept), max_tokens // 4)
        dropped = len(talk) - len(earlier) - len(kept)
        if not dropped and kept is turn:
            return llm(messages, **options)
        losses = [f"{dropped} older messages"] * bool(dropped)
        losses += ["parts of this turn's results"] * (kept is not turn)
        if (news := " and ".join(losses)) != said:
            notice(f"To fit {max_tokens:,} tokens, the model is not shown {news}.")
            said = news
        trace("trim", f"sending {len(messages) - dropped} messages, without {news}")
        return note_what_was_seen(llm([*system, *earlier, *kept], **options), earlier + kept, talk)

    return trimming


def split(messages: list[Message], starts_group: Callable[[Message], bool]) -> list[list[Message]]:
    """Cut a list into groups that are kept or dropped whole, so no call loses its result."""
    groups: list[list[Message]] = [[]]
    for message in messages:
        if groups[-1] and starts_group(message):
            groups.append([])
        groups[-1].append(message)
    return groups


def newest(groups: list[list[Message]], room: int, step: int = 1) -> list[Message]:
    """Drop the oldest groups until the rest fit.

    Dropping `step` tokens at a time keeps the request's start the same for several turns, and
    servers are much faster on a start that they have seen before.
    """
    sizes = [size(group) for group in groups]
    excess = math.ceil((sum(sizes) - room) / max(step, 1)) * max(step, 1)
    first = 0
    while excess > 0 and first < len(groups):
        excess -= sizes[first]
        first += 1
    return [message for group in groups[first:] for message in group]
