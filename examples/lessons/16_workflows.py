"""Lesson 16: in an agent, the model chooses the next step. In a workflow, your code does.

If you can write the steps down beforehand, a workflow is cheaper, and it cannot wander off.
"""

from pathlib import Path
from typing import Literal

from course import lesson_model
from pydantic import BaseModel

from mini_agent import Failure, MiniAgent, calculator, read_local_file
from mini_agent.extras.typed import ask

llm = lesson_model()
writer = MiniAgent("Reply in one short sentence.", llm, temperature=0, verbose=False, tools=[])
complaint = "I ordered an atlas three weeks ago. It came today, and the cover is torn."

# 1. Chain: one call's output is the next one's input.
gist = writer.run(f"Summarise: {complaint}")
print("Chain:", gist, "->", writer.run(f"Translate into French: {gist}"))


# 2. Route: the model picks from a fixed list, and an ordinary dict does the rest.
class Route(BaseModel):
    topic: Literal["complaint", "praise"]


desks = {"complaint": "the manager", "praise": "the notice board"}
print("Route: to", desks[ask(writer, complaint, Route).topic])


# 3. Write and judge: a second call checks the first. Always bound such a loop.
class Verdict(BaseModel):
    offers_a_refund: bool


request = f"Answer this customer: {complaint}"
for _ in range(3):
    draft = writer.run(request)
    verdict = ask(writer, f"Does this offer a refund? {draft}", Verdict)
    print("Draft:", draft, verdict)
    if verdict.offers_a_refund:
        break
    request += " Offer a refund."


# 4. Plan, then do: the model writes the steps, and your code keeps the list and ticks it off.
class Plan(BaseModel):
    steps: list[str]


def order(item: str) -> str:
    """Order an item."""
    return Failure("Error: cake is sold out.") if "cake" in item.lower() else "Ordered."


job = 'Get tea and cake. Write one step for each item, in the form "Order bread."'
worker = MiniAgent(model=llm, verbose=False, max_tool_iters=4, tools=[order])
for step in ask(writer, job, Plan).steps:
    results = [each["content"] for each in worker.steps(step) if each["role"] == "tool"]
    done = results and not isinstance(results[-1], Failure)  # Not by what the model says.
    print(f"Plan: [{'x' if done else ' '}] {step} {results}")


# 5. One job, both ways. We know its steps: read the file, pick out two numbers, multiply.
class Sales(BaseModel):
    books_sold: int
    price: float


folder = Path(__file__).parents[1]
sales = ask(writer, (folder / "sample.txt").read_text(encoding="utf-8"), Sales)
print(f"Workflow: ${sales.books_sold * sales.price:.0f}, {writer.usage['total_tokens']} tokens")

agent = MiniAgent(model=llm, verbose=False, tools=[read_local_file, calculator], base_dir=folder)
answer = agent.run("Read sample.txt and work out how much the books sold this week brought in.")
print(f"Agent: {answer} {agent.usage['total_tokens']} tokens")

# With guided react, most of the agent's tokens are the worked examples that each request holds.
# Now ask who the manager is. The agent can answer, and the workflow needs a programmer. Pay for an
# agent when the steps depend on the question, or on what each step finds.

# Exercise 16, in exercises.py: route a message that fits no desk.
