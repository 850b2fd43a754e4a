"""Lesson 15: a plan is a to-do list that the model writes, and that is kept outside the model.

In a long job a model loses its place, and says "Done" with half of it left. A list does not.
"""

from course import lesson_model
from pydantic import BaseModel

from mini_agent import MiniAgent
from mini_agent.extras.typed import ask

llm = lesson_model()
happened: list[str] = []


def book_room(day: str) -> str:
    """Book a room."""
    happened.append(f"room booked for {day}")
    return "Booked room 12."


def send_text(to: str, text: str) -> str:
    """Send a text message."""
    happened.append(f"text to {to}: {text}")  # A stand-in: nothing is really sent.
    return "Sent."


class Plan(BaseModel):
    steps: list[str]


# First the model only plans. It has no tools, so a person could read the plan before anything runs.
job = "Book a room for Friday, and text Sam which room it is."
rules = "Split the job into short orders, one for each action: booking a room, or sending a text."
planner = MiniAgent(rules, llm, temperature=0, tools=[])
plan = ask(planner, job, Plan).steps

# Then each open step becomes the next prompt. It is one conversation, so a step can use what an
# earlier one found. Stronger models get the list as a tool, and tick it off themselves.
worker = MiniAgent(model=llm, tools=[book_room, send_text])
for done, step in enumerate(plan):
    print("\n" + "\n".join(f"[{'x' if n < done else ' '}] {each}" for n, each in enumerate(plan)))
    print(worker.run(step, reset=False))
print("\n" + "\n".join(f"[x] {each}" for each in plan))
print("Really:", happened)

# Exercise 15, in exercises.py: stop at a step that fails.
