"""Lesson 6: for a tool that changes things, put a person between the request and the call."""

from course import lesson_model

from mini_agent import MiniAgent
from mini_agent.extras.approval import approve

outbox: list[str] = []


def send_message(to: str, text: str) -> str:
    """Send a message to a friend. `to` is their first name."""
    outbox.append(f"{to}: {text}")  # A stand-in: nothing is really sent.
    return "Sent."


agent = MiniAgent(model=lesson_model(), tools=[approve(send_message)])
print(agent.run("Send Sam a message that lunch is at noon."))
print("Outbox:", outbox)  # Trust this, not what the model says it did.

# Exercise 6, in exercises.py: let code decide.
