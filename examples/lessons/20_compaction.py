"""Lesson 20: when a chat outgrows the model, `trim` forgets its start and `compact` sums it up."""

from functools import partial

from course import lesson_model

from mini_agent import Message, MiniAgent
from mini_agent.extras.context import compact, size, trim
from mini_agent.extras.evals import Case, evaluate

LIMIT = 600  # Tokens. A real limit is thousands; this one keeps the lesson quick.
llm = lesson_model()

# A made-up chat, three times the limit. One fact at its start matters later.
chat: list[Message] = [
    {"role": "user", "content": "My locker is number 583."},
    {"role": "assistant", "content": "Noted."},
]
while size(chat) < 3 * LIMIT:
    chat += [
        {"role": "user", "content": "It is still raining here, and nobody has come into the shop."},
        {"role": "assistant", "content": "That sounds like a quiet afternoon. I hope it clears."},
    ]
case = Case("What is my locker's number?", "583", setup=lambda agent: agent.messages.extend(chat))

for shorten in (trim, compact):
    new_agent = partial(
        MiniAgent, "Answer in one short sentence.", shorten(llm, LIMIT), temperature=0, tools=[]
    )
    report = evaluate(new_agent, [case])
    messages = report.outcomes[0].messages  # Still the whole chat: only the request was shortened.
    print(f"{shorten.__name__}: {report.summary}")
    if summary := messages[-1].get("summary"):  # A field of the reply, so it is saved with it.
        print(f"    In place of the start, the model was sent: {summary['text']}")
    print(f"    After {len(messages) - 1} messages it said: {messages[-1]['content']}\n")

# A summary costs model calls, and keeps only what the model thought worth keeping. In a longer
# chat the notes are themselves summed up, and a small model then loses facts.

# Exercise 20, in exercises.py: keep a fact that must never be lost.
