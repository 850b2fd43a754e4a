"""Lesson 4: tool calling is only structured text, and so is a typed answer."""

from pydantic import BaseModel, Field

from mini_agent import MiniAgent, calculator
from mini_agent.extras.local import default_model
from mini_agent.extras.react import react
from mini_agent.extras.spy import Spy
from mini_agent.extras.typed import ask

llm = default_model()

# ReAct (reason, then act): the prompt lists the tools, and the model replies in JSON with a
# thought and an action.
spy = Spy(react(llm))  # Spy keeps every request, so that we can look.
agent = MiniAgent(model=spy, tools=[calculator], temperature=0)
steps = agent.steps("Use the calculator to work out 17 * 23.")
reply = next(steps)  # Only the first reply: no tool has run yet.
print("The model was told:", spy.requests[0]["messages"][0]["content"], sep="\n")
print("The loop was handed:", reply.get("tool_calls") or reply["content"], sep="\n")


# The same trick with a schema of your own gives an object instead of prose.
class Person(BaseModel):
    name: str
    age: int = Field(ge=0)


person = ask(MiniAgent(model=llm, tools=[], temperature=0), "Mira turned 34 today.", Person)
print(repr(person))

# Exercise: add `email: str` to Person. The text has no email, but the schema demands one. What
# comes back? Fix it with `email: str | None`. A schema guarantees the shape, never the truth.
