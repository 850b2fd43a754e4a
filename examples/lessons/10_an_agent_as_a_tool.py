"""Lesson 10: `run` is a function from text to text, so one agent can be another's tool."""

from pathlib import Path

from course import lesson_model

from mini_agent import MiniAgent, read_local_file

# Each agent can have a model of its own: a cheap one for the clerk, say, and a strong one as boss.
llm = lesson_model()
clerk = MiniAgent(
    model=llm, tools=[read_local_file], verbose=False, base_dir=Path(__file__).parents[1]
)


def ask_clerk(question: str) -> str:
    """Ask the clerk any question about the bookshop."""
    return clerk.run(f"Read sample.txt. {question}")


boss = MiniAgent(model=llm, tools=[ask_clerk])
print(boss.run("Who is the manager of the bookshop?"))

# The trace was the boss's alone. The file went into the clerk's messages.
# The boss paid for one line of it.
print("The boss saw:", [m["content"] for m in boss.messages if m["role"] == "tool"])

# Exercise 10, in exercises.py: turn any agent into a tool.
