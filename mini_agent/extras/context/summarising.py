"""Have a model sum up a conversation of any length, in requests that fit."""

from ...agent import BadReply, Message, Model, estimate, notice, scoped, split_thinking, transcript
from .._shared.messages import aside

NOTE_TAKER = {"role": "system", "content": "You keep brief notes on a conversation."}
# This comes after the conversation. If it comes before, a small model copies it out.
SUMMARISE = """What should be remembered from all that? Give each fact, name, number and wish of \
the user's, and what was done, once only, in at most {words} words. Reply with the summary only."""


def summarise(llm: Model, notes: str, dropped: list[Message], max_tokens: int, limit: int) -> str:
    """Show the model all that is dropped, a piece at a time, and add what it says to the notes."""

    def sum_up(text: str) -> str:
        request = aside(f"{text}\n\n{SUMMARISE.format(words=min(limit // 4, 400))}")
        asked = [NOTE_TAKER, request | {"private": True}]
        try:  # The person did not ask this, so neither a wrapper inside nor one outside streams it.
            reply = scoped(read_stream=None).run(llm, asked, temperature=0)
        except BadReply:  # It would fail in the same way at each later turn.
            reply = {}
        summary = split_thinking(reply.get("content") or "")[1].strip()
        if (kept := start_that_fits(summary, limit)) != summary or not summary:
            notice("A summary was empty or too long, so part of the conversation is forgotten.")
        return kept

    rows = transcript([{**message, "notes": []} for message in dropped])
    text = "\n".join(f"{label}: {said}" for label, said in rows if label and said)
    while text:
        piece = start_that_fits(text, max((max_tokens - 150) * 3 // 4, 50))
        notes, text = f"{notes}\n{sum_up(piece)}".strip(), text[len(piece) :]
        if estimate(notes) > limit:  # Each rewriting can lose a fact, so it waits until now.
            notes = sum_up(notes) or start_that_fits(notes, limit)
    return notes or "(None could be made.)"


def start_that_fits(text: str, tokens: int) -> str:
    """Return as much of a text as fits, up to the end of a line or a word if there is one."""
    piece = text[: tokens * 3]
    while len(piece) > 1 and estimate(piece) > tokens:
        piece = piece[: len(piece) * 9 // 10]
    at_a_gap = piece.rpartition("\n")[0] or piece.rpartition(" ")[0] or piece
    return piece if piece == text else at_a_gap
