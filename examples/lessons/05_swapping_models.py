"""Lesson 5: a model is a function from messages to a message, so it is easy to swap or wrap."""

from typing import Any

from course import lesson_model

from mini_agent import PROVIDERS, AgentError, Message, MiniAgent
from mini_agent.extras.recovery import fallback
from mini_agent.extras.replay import call, scripted

for name, (url, model) in PROVIDERS.items():
    print(f'MiniAgent(model="{name}") is {model} at {url}')
# An API is only a spelling of the same loop. model="responses:gpt-6-astra" speaks OpenAI's other
# one, and mini_agent/extras/responses.py shows the two side by side.


def shouting(messages: list[Message], **options: Any) -> Message:
    """This is a complete model, if not a clever one."""
    return {"role": "assistant", "content": messages[-1]["content"].upper()}


print(MiniAgent(model=shouting).run("is this thing on?"))

# A scripted provider makes one call and then goes down. A real model finishes the same run.
flaky = scripted(call("calculator", expression="365 * 24"), AgentError("The quota is spent."))
agent = MiniAgent(model=fallback(flaky, lesson_model()))
print(agent.run("How many hours are there in 365 days?"))

# Exercise 5, in exercises.py: wrap a model, to time it.
