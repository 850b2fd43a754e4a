"""Lesson 3: the model remembers nothing. The message list is the memory, and it is yours."""

from mini_agent import MiniAgent
from mini_agent.extras.local import default_model

agent = MiniAgent(model=default_model(), tools=[], temperature=0)

agent.run("My favourite colour is teal.")
print("Same list:", agent.run("What is my favourite colour?", reset=False))
for message in agent.messages:
    print(f"  {message['role']}: {message['content']}")

# Rewrite the past, and the model believes it.
agent.messages[1:] = [
    {"role": "user", "content": "My favourite colour is orange."},
    {"role": "assistant", "content": "Noted."},
]
print("Edited list:", agent.run("What is my favourite colour?", reset=False))

print("New list:", agent.run("What is my favourite colour?"))

# Exercise: ask five questions with reset=False, and print agent.messages[-1]["usage"] after each.
# Why does prompt_tokens keep growing? Then read mini_agent/extras/context.py.
