"""Shorten a request by shrinking old results, and then by summarising the oldest part.

The summary is a field of the reply that it was made for, so it is saved and undone with the chat:

    {"role": "assistant", "content": "583.", "summary": {"text": "Their locker is 583.", "kept": 5}}

It stands for all that came before that reply, except the last `kept` messages. So a request never
has to look further back than the latest summary, however long the chat is.
"""

from itertools import takewhile
from typing import Any

from ...agent import Message, Model, current_turn, is_prompt, notice, total_usage, trace
from .._shared.messages import aside
from .fitting import cut_to_fit, newest, room_for_talk, send, size
from .summarising import summarise

NOTED = {"role": "assistant", "content": "Noted."}


def compact(llm: Model, max_tokens: int) -> Model:
    """Like `trim`, but the request carries the model's summary of what is left out."""

    def compacting(messages: list[Message], **options: Any) -> Message:
        system = list(takewhile(lambda message: message["role"] == "system", messages))
        room = room_for_talk(system, options, max_tokens)
        notes, start = latest_summary(messages, len(system))
        latest = max(at for at in range(start, len(messages)) if messages[at]["role"] != "tool")
        replies: list[Message] = []  # The summaries cost tokens too.

        def ask(request: list[Message], **given: Any) -> Message:
            replies.append(llm(request, **given))
            return replies[-1]

        def opening() -> list[Message]:
            """Return what stands for all before `start`. A turn that is cut needs its prompt."""
            summary = [aside(f"Notes on our conversation so far:\n{notes}"), NOTED] if notes else []
            is_cut = start > len(system) and not is_prompt(messages[start])
            return summary + current_turn(messages[:start])[:1] if is_cut else summary

        # The latest results can be cut too, so they claim no more than half of the room.
        step, fields = messages[latest:], Message(notes=[])
        claim = size(cut_to_fit(step, room // 2, options))
        shrunk = opening() + cut_to_fit(messages[start:latest], 0, options)
        if size(shrunk) + claim > room and start < latest:
            end = latest - len(newest(messages[start + 1 : latest], room // 3 - claim, is_prompt))
            try:  # Freeing much at once makes summaries rare.
                notes = summarise(ask, notes, messages[start:end], max_tokens, room // 4)
                fields["summary"] = {"text": notes, "kept": len(messages) - end}
                fields["notes"].append(["summary", notes])
            except Exception as error:  # Nothing is stored, so the next request tries again.
                notice(f"The summary failed ({error}), so older turns are left out instead.")
            start = end
        sent = opening()  # Old results are cut first, as the model can fetch them again.
        sent += cut_to_fit(messages[start:latest], room - size(sent + step), options)
        sent += cut_to_fit(step, room - size(sent), options)
        if sent == messages[len(system) :] and size(sent) <= room:
            return llm(messages, **options)
        gone = start - len(system)
        loss = f"without the oldest {gone}" if gone else "with results cut short"
        loss += ", but with a summary" if notes else ""
        fields["notes"].append(["compact", f"sending {len(system + sent)} messages, {loss}"])
        for label, text in fields["notes"]:
            trace(label, text)
        reply = send(ask, system + sent, messages[start:], room + size(system), options)
        fields["notes"] += reply.get("notes", [])
        return reply | fields | {"usage": total_usage(replies)}

    return compacting


def latest_summary(messages: list[Message], first: int) -> tuple[str, int]:
    """Return the latest summary, and where the messages start that it does not stand for."""
    for at in reversed(range(len(messages))):
        if summary := messages[at].get("summary"):
            start = max(at - summary["kept"], first)
            while messages[start]["role"] == "tool":  # The list has been edited since.
                start -= 1
            return summary["text"], start
    return "", first
