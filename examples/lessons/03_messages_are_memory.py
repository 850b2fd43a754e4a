"""Lesson 3: the model remembers nothing. The message list is the memory, and it is yours."""

import sys

from course import lesson_model

from mini_agent import MiniAgent

llm = lesson_model()


def new_agent() -> MiniAgent:
    return MiniAgent(model=llm, tools=[], temperature=0)


agent = new_agent()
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

BY_HAND = """
Now make that edit by hand. Run this lesson with --web, and in the page:
1. Type "My favourite colour is teal." and press Run.
2. Press Edit beside it, change teal to orange, and press "Run from here".
3. Ask "What is my favourite colour?" Press Edit beside the answer, to see what was sent."""
print(BY_HAND, flush=True)
if "--web" in sys.argv:
    from mini_agent.extras.web import web_app

    web_app(new_agent).launch(inbrowser=True)
