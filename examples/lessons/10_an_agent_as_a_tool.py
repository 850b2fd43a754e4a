"""Lesson 10: `run` is a function from text to text, so one agent can be another's tool."""

from pathlib import Path

from mini_agent import MiniAgent, read_local_file
from mini_agent.extras.local import default_model

# The clerk runs on the local model: free, but a 6.2 GB download even if you have a key.
# The boss uses your provider, if any.
clerk = MiniAgent(model="local", tools=[read_local_file], base_dir=Path(__file__).parents[1])


def ask_clerk(question: str) -> str:
    """Ask the clerk any question about the bookshop."""
    return clerk.run(f"Read sample.txt. {question}")


boss = MiniAgent(model=default_model(), tools=[ask_clerk])
print(boss.run("Who is the manager of the bookshop?"))

# The file went into the clerk's messages. The boss paid for one line of it.
print("The boss saw:", [m["content"] for m in boss.messages if m["role"] == "tool"])

# Exercise: give the boss a second helper that has only the calculator, and ask for the week's
# takings. When is a second agent better than a second tool?
