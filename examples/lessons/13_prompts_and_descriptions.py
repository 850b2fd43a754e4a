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

# A case is a prompt, and what a right answer must hold. Write the cases before you tune.
cases = [Case("Count the copies of the atlas.", "14"), Case("What does an atlas cost?", "32")]
agent = partial(MiniAgent, model=llm, temperature=0, max_tool_iters=3)

# Change one thing at a time. A report shows each failure in full: read those, not only the score.
print("Vague tools:", evaluate(lambda: agent(tools=vague), cases), sep="\n")
print("Clear tools:", evaluate(lambda: agent(tools=clear), cases).summary)

# The system prompt is for what holds in every conversation: who the agent is, and what it knows.
cases = [Case("When does the shop close?", "17:30")]
for facts in ("", "You work in a bookshop, which closes at 17:30. "):
    system_prompt = f"{facts}Answer in one short sentence."
    print(repr(system_prompt), evaluate(partial(agent, system_prompt, tools=[]), cases).summary)

# So few cases keep this quick, but see how wide the intervals are. For a real decision, write
# thirty or more, and keep some back that you never tune on.

# Exercise 13, in exercises.py: describe two tools so that the model tells them apart.
