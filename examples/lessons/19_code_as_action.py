"""Lesson 19: a model that writes code can do the work of twenty calls in one step."""

from course import lesson_model

from mini_agent import MiniAgent
from mini_agent.extras.sandbox import python_tool

asked: list[int] = []


def books_on(shelf: int) -> int:
    """Count the books on a shelf."""
    asked.append(shelf)
    return 30 + shelf * 7 % 11


# The model gets one tool, run_python. Inside the sandbox, books_on is an ordinary function.
run_python = python_tool(tools=[books_on])
print(run_python.description)

agent = MiniAgent(model=lesson_model(), tools=[run_python])
print(agent.run("Run Python to print the sum of books_on(n) for the shelves n from 1 to 20."))

# None of the twenty results went through the model, so they cost no tokens.
steps = sum(message["role"] == "assistant" for message in agent.messages)
print(f"{len(asked)} calls to books_on, in {steps} model calls.")
print("The right answer:", sum(map(books_on, range(1, 21))))

# Never give a model's code to exec(). The sandbox has no network, no files and a time limit.
print(run_python(code="import socket"))

# Exercise 19, in exercises.py: keep approval on a tool that code calls.
