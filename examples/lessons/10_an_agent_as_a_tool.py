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


# The clerk reported back. In a hand-off, the first agent steps aside for good.
def transfer_to_refunds() -> str:
    """Start a refund, by passing the customer to the refunds desk."""
    return "Transferred."


def refund(order: int) -> str:
    """Refund an order."""
    return f"Refunded order {order}."


# The front desk cannot refund, whatever it is told, because it has no such tool.
desk = MiniAgent("You are the front desk of a bookshop.", llm, tools=[transfer_to_refunds])
refunds = MiniAgent("You are the refunds desk of a bookshop.", llm, tools=[refund])

print("\n== A hand-off")
for message in desk.steps("Please refund order 4471. The cover is torn."):
    if message["content"] == "Transferred.":  # The model chose to. We may stop at any yield.
        # The messages are the whole state, so to hand off is to copy those that matter.
        refunds.messages += [each for each in desk.messages if each["role"] == "user"]
        print(refunds.run())  # With no prompt, an agent goes on from its messages.
        break

# Exercise 10, in exercises.py: turn any agent into a tool.
