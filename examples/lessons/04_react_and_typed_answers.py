"""Lesson 4: tool calling is only structured text, and so is a typed answer."""

from course import lesson_model, plain_model
from pydantic import BaseModel, Field

from mini_agent import MiniAgent, calculator
from mini_agent.extras.react import react
from mini_agent.extras.spy import Spy
from mini_agent.extras.typed import ask

# A local model may come wrapped in react. Here we take it bare, and wrap it ourselves.
llm = lesson_model(make=plain_model)

# ReAct (reason, then act): the prompt lists the tools, and the model replies in JSON with a
# thought and an action. Read mini_agent/extras/react/__init__.py and json_form.py now.
spy = Spy(llm)  # Spy keeps every request, so that we can look.
agent = MiniAgent(model=react(spy), tools=[calculator], temperature=0)
print(agent.run("Use the calculator to work out 17 * 23."))
print("\nThe last request, as the model saw it:")
for message in spy.requests[-1]["messages"]:
    print(f"[{message['role']}] {message['content']}")

# A very small model needs more. `guided=True` gives it a plainer form, and worked examples first.
# Read guided_form.py and examples.txt there. Neither decides anything for the model.
print("\nGuided:")
print(MiniAgent(model=react(llm, guided=True), tools=[calculator]).run("What is 17 * 23?"))


# The same trick with a schema of your own gives an object instead of prose.
class Person(BaseModel):
    name: str
    age: int = Field(ge=0)


person = ask(MiniAgent(model=llm, tools=[], temperature=0), "Mira turned 34 today.", Person)
print(repr(person))

# Exercise 4, in exercises.py: leave room for "unknown".
