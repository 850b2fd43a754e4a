"""Lesson 3: the model remembers nothing. The message list is the memory, and it is yours."""

from course import lesson_model

from mini_agent import MiniAgent

agent = MiniAgent(model=lesson_model(), tools=[], temperature=0)
agent.run("My favourite colour is teal.")
print("Same list:", agent.run("What is my favourite colour?", reset=False))
for message in agent.messages:
    print(f"  {message['role']}: {message['content']}")

# Rewrite the past, run on from there, and the model believes it.
agent.messages[1:] = [{"role": "user", "content": "My favourite colour is orange."}]
agent.run()
print("Edited list:", agent.run("What is my favourite colour?", reset=False))

print("New list:", agent.run("What is my favourite colour?"))

# Every request carries the whole list, so each turn costs more. Lesson 20 deals with that.
# Exercise 3, in exercises.py: make the model forget.
