"""Lesson 13: a tool's name and description are prompts, like the system prompt. Measure them."""

from functools import partial

from course import lesson_model

from mini_agent import MiniAgent, Tool
from mini_agent.extras.evals import Case, evaluate

llm = lesson_model()


def shop_a(item: str) -> int:
    return 32


def shop_b(item: str) -> int:
    return 14


vague = [Tool.of(shop_a, description="Look it up."), Tool.of(shop_b, description="Look it up.")]
clear = [
    Tool.of(shop_a, name="get_price", description="Get the price of an item, in dollars."),
    Tool.of(shop_b, name="count_stock", description="Count the copies of an item in stock."),
]
facts = "You work in a bookshop, which closes at 17:30."

# A case is a prompt, and what a right answer must hold. Write the cases before you tune.
cases = [Case("How many atlases are in stock?", "14"), Case("When does the shop close?", "17:30")]

# Change one thing at a time. A report shows each failure in full: read those, not only the score.
agent = partial(MiniAgent, model=llm, max_tool_iters=2)
print("Vague tools:", evaluate(lambda: agent(tools=vague), cases), sep="\n")
print("Clear tools:", evaluate(lambda: agent(tools=clear), cases).summary)
print("And a system prompt:", evaluate(lambda: agent(facts, tools=clear), cases).summary)

# Two cases keep this quick, and the intervals overlap: they prove nothing yet. For a real decision
# write thirty or more, and keep some back that you never tune on.

# Exercise 13, in exercises.py: describe two tools so that the model tells them apart.
