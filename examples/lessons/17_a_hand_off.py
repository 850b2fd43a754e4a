"""Lesson 17: a hand-off gives the conversation to another agent, with its own prompt and tools.

In lesson 10 the helper reported back to its boss. Here the first agent steps aside for good.
"""

from course import lesson_model

from mini_agent import MiniAgent

llm = lesson_model()
refunded: list[int] = []
handed_off = False


def transfer_to_refunds() -> str:
    """Start a refund, by passing the customer to the refunds desk."""
    global handed_off
    handed_off = True
    return "Transferred."


def refund(order: int) -> str:
    """Refund an order."""
    refunded.append(order)
    return "Refunded."


# The front desk cannot refund, whatever it is told, because it has no such tool.
agent = MiniAgent("You are the front desk of a bookshop.", llm, tools=[transfer_to_refunds])
specialist = MiniAgent("You are the refunds desk of a bookshop.", llm, tools=[refund])

for _message in agent.steps("Please refund order 4471. The cover is torn."):
    if handed_off:  # The model chose to. We may stop at any yield, and lose nothing.
        break

if handed_off:
    print("\n== The refunds desk takes over")
    # The messages are the whole state, so to hand off is to copy a list. We leave out the front
    # desk's system prompt, and its call to a tool that the specialist does not have.
    specialist.messages += [each for each in agent.messages if each["role"] == "user"]
    agent = specialist

print(agent.run())  # With no prompt, an agent goes on from its messages.
print("Really refunded:", refunded)

# Exercise 17, in exercises.py: hand off a longer conversation.
