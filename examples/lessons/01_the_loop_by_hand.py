"""Lesson 1: an agent is a loop. Here is a whole one, written on the `openai` package."""

import json
from typing import Any

from course.connect import connect

client, which_model = connect()  # Like OpenAI() and {"model": "gpt-6-luna"}, but needs no key.


def multiply(a: int, b: int) -> int:
    return a * b


# The model never sees the function. It sees this description, and can ask us to call it.
description = {
    "name": "multiply",
    "description": "Multiply two numbers.",
    "parameters": {  # A JSON Schema: the arguments' names and types.
        "type": "object",
        "properties": {"a": {"type": "integer"}, "b": {"type": "integer"}},
        "required": ["a", "b"],
    },
}
tools: list[Any] = [{"type": "function", "function": description}]

messages: list[Any] = [{"role": "user", "content": "What is 1234 times 5678?"}]
while True:
    response = client.chat.completions.create(messages=messages, tools=tools, **which_model)
    reply: dict[str, Any] = response.choices[0].message.to_dict()
    messages.append(reply)
    if not reply.get("tool_calls"):  # Plain text: that is the answer.
        break
    for call in reply["tool_calls"]:
        arguments = json.loads(call["function"]["arguments"])  # They arrive as JSON text.
        result = multiply(**arguments)
        print(call["function"], "->", result)
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": str(result)})
print(reply["content"])

# Exercise 1, in exercises.py: choose between two tools, and survive a division by zero.
# Then check it: python examples/lessons/check.py 1
