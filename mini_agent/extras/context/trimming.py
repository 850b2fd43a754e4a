"""Shorten a request by leaving the oldest part out."""

from typing import Any

from ...agent import Message, Model, current_turn, is_prompt, notice, trace
from .fitting import cut_to_fit, newest, room_for_talk, send, size


def trim(llm: Model, max_tokens: int) -> Model:
    """Wrap a model so that each request, tools included, is at most about `max_tokens` long."""
    said = ""

    def trimming(messages: list[Message], **options: Any) -> Message:
        nonlocal said
        system = [message for message in messages if message["role"] == "system"]
        talk = [message for message in messages if message["role"] != "system"]
        if size(talk) <= (room := room_for_talk(system, options, max_tokens)):
            return llm(messages, **options)
        # The prompt and the latest step always stay. Then this turn's steps, then earlier turns.
        turn = current_turn(talk)
        latest = max((at for at, each in enumerate(turn) if is_reply(each)), default=len(turn))
        kept = cut_to_fit(turn[:1] + turn[latest:], room, options)
        kept[1:1] = newest(turn[1:latest], room - size(kept), is_reply)
        sent = newest(talk[: -len(turn)], room - size(kept), is_prompt, max_tokens // 4) + kept
        losses = [f"{len(talk) - len(sent)} older messages"] * (len(sent) < len(talk))
        losses += ["parts of this turn's results"] * (kept != turn)
        if (news := " and ".join(losses)) != said:
            notice(f"To fit {max_tokens:,} tokens, the model is not shown {(said := news)}.")
        trace("trim", f"sending {len(system + sent)} messages, without {news}")
        return send(llm, system + sent, talk, room + size(system), options)

    return trimming


def is_reply(message: Message) -> bool:
    return bool(message["role"] == "assistant")
