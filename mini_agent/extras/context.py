"""Keep a conversation within what a model can read, and a run within what you want to pay.

    agent = MiniAgent(model=budget(trim(OpenAILLM(), max_tokens=8_000), max_tokens=100_000))

Every request carries the whole history, so a long chat costs more with each turn, until it no
longer fits. `trim` shortens the request by leaving the oldest turns out, and `compact` by having
the model summarise them. Either way, `agent.messages` keeps everything.
"""

import math
from collections import Counter
from itertools import accumulate
from typing import Any

from ..agent import AgentError, Message, Model, estimate, notice, pick, shorten, total_usage, trace
from ._shared.messages import Log, aside, is_task

SHORTEST_RESULT = 200  # Characters.
NOTE_TAKER = {"role": "system", "content": "You keep brief notes on a conversation."}
SUMMARISE = (  # This comes after the conversation. If it comes before, a small model copies it out.
    "What should be remembered from all that? Give each fact, name, number and wish of the user's, "
    "and what was done, once only, in at most {words} words. Reply with the summary only."
)


def size(messages: list[Message]) -> int:
    return sum(estimate(pick(message, "role", "content", "tool_calls")) for message in messages)


def trim(llm: Model, max_tokens: int) -> Model:
    """Wrap a model so that each request, tools included, is at most about `max_tokens` long."""
    said = ""

    def trimming(messages: list[Message], **options: Any) -> Message:
        nonlocal said
        room = max_tokens - (estimate(options["tools"]) if options.get("tools") else 0)
        system = [message for message in messages if message["role"] == "system"]
        *earlier, current = split([m for m in messages if m["role"] != "system"], is_task)
        room -= size(system)
        turn = fit_turn(current, room)
        kept = newest(earlier, room - size(turn), step=max_tokens // 4)
        dropped = len(messages) - len(system) - len(kept) - len(turn)
        if not dropped and turn is current:
            return llm(messages, **options)
        losses = [f"{dropped} older messages"] * bool(dropped)
        losses += ["parts of this turn's results"] * (turn is not current)
        if (news := " and ".join(losses)) != said:
            notice(f"To fit {max_tokens:,} tokens, the model is not shown {news}.")
            said = news
        trace("trim", f"sending {len(messages) - dropped} messages, without {news}")
        return llm([*system, *kept, *turn], **options)

    return trimming


def compact(llm: Model, max_tokens: int) -> Model:
    """Like `trim`, but the request carries the model's summary of the turns that are left out."""
    summaries = {0: ""}  # By a fingerprint of the turns that each covers, so an edit is noticed.
    trimmed = trim(llm, max_tokens)  # Until there is a summary. Later, trimming must spare that.

    def compacting(messages: list[Message], **options: Any) -> Message:
        system = [message for message in messages if message["role"] == "system"]
        turns = split([m for m in messages if m["role"] != "system"], is_task)
        room = max_tokens - size(system) - estimate(options.get("tools") or [])
        texts, sizes = [as_transcript(turn) for turn in turns[:-1]], list(map(size, turns))
        prints = list(accumulate(texts, lambda before, text: hash((before, text)), initial=0))
        done = max(count for count, each in enumerate(prints) if each in summaries)
        log = Log("compact", llm)
        if estimate(summaries[prints[done]]) + sum(sizes[done:]) + 50 > room:
            # Free two thirds at once, so that the request starts the same way for many turns.
            while done < len(texts) and sum(sizes[done:]) > room // 3:
                end = done + 1
                while end < len(texts) and estimate(texts[done : end + 1]) < max_tokens * 0.6:
                    end += 1
                try:
                    new = shorten("\n".join(texts[done:end]), max_tokens * 2)
                    summaries[prints[end]] = summarise(log, summaries[prints[done]], new, room)
                except Exception as error:
                    notice(f"The summary failed ({error}), so older turns are left out instead.")
                    break
                done = end
        if not done:
            return trimmed(messages, **options)
        summary = aside(f"Notes on our conversation so far:\n{summaries[prints[done]]}")
        kept = [message for turn in turns[done:] for message in turn]
        log.note(
            f"sending a summary in place of {len(messages) - len(system) - len(kept)} messages"
        )
        opening = [*system, summary, {"role": "assistant", "content": "Noted."}]

        def after_summary(fitted: list[Message], **options: Any) -> Message:
            return llm([*opening, *fitted], **options)

        reply = trim(after_summary, max_tokens - size(opening))(kept, **options)
        notes = log.notes + reply.get("notes", [])
        return reply | {"usage": total_usage([*log.replies, reply]), "notes": notes}

    return compacting


def summarise(log: Log, notes: str, new: str, room: int) -> str:
    """Add to the notes. Each rewriting can lose a fact, so that waits until they are too long."""
    limit = room * 0.4

    def sum_up(text: str) -> str:
        request = f"{text}\n\n{SUMMARISE.format(words=min(room // 12, 400))}"
        summary = log.ask_aside([NOTE_TAKER], request)
        if not summary or estimate(summary) > limit:
            raise ValueError("it was empty or too long")
        return summary

    notes = f"{notes}\n{sum_up(new)}".strip()
    return notes if estimate(notes) <= limit else sum_up(notes)


def as_transcript(turn: list[Message]) -> str:
    lines = []
    for message in turn:
        calls = [call["function"] for call in message.get("tool_calls") or []]
        lines.append(f"{message['role']}: {calls or message.get('content')}")
    return "\n".join(lines)


def split(messages: list[Message], starts_group: Any) -> list[list[Message]]:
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


def fit_turn(turn: list[Message], room: int) -> list[Message]:
    """Make the current turn fit: drop its oldest steps, then cut the latest results."""
    if size(turn) <= room:
        return turn
    task, *steps = split(turn, lambda message: message["role"] == "assistant")
    latest = steps.pop() if steps else []
    limit = max((len(message["content"]) for message in latest[1:]), default=0)
    cut = latest
    while (spare := room - size(task + cut)) < 0:
        if (limit := limit * 9 // 10) < SHORTEST_RESULT:
            raise AgentError(
                f"The prompt, the tools and the latest step are about {-spare:,} tokens over the "
                "limit. Shorten the prompt, or give trim() a larger max_tokens."
            )
        cut = latest[:1] + [{**m, "content": shorten(m["content"], limit)} for m in latest[1:]]
    return task + newest(steps, spare) + cut


def budget(llm: Model, max_tokens: int) -> Model:
    """Wrap a model so that a run stops once it has used `max_tokens`. A new prompt starts at 0."""
    spent: Counter[str] = Counter()  # By task, since one agent may run inside another's tool.

    def budgeted(messages: list[Message], **options: Any) -> Message:
        task = next((str(each["content"]) for each in reversed(messages) if is_task(each)), "")
        if is_task(messages[-1]):
            spent[task] = 0
        if spent[task] >= max_tokens:
            raise AgentError(
                f"This run has used {spent[task]:,} tokens, and its budget is {max_tokens:,}. "
                "Raise the budget, or ask for less."
            )
        reply = llm(messages, **options)
        spent[task] += total_usage([reply])["total_tokens"] or size([*messages, reply])
        return reply

    return budgeted
