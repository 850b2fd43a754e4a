"""Lesson 7: long-term memory is a few more tools, in front of a database that finds by meaning."""

import tempfile
from pathlib import Path

from course import lesson_embedding, lesson_model

from mini_agent import MiniAgent
from mini_agent.extras.memory import Memory

llm = lesson_model()
embed = lesson_embedding("07_vectors")  # Turns a text into numbers. It is Memory's default.

with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "notes.db")
    memory = Memory(path, embed)  # memory.tools is remember, recall and forget, all together.
    memory.remember("The spare key is under the blue pot.")
    print(MiniAgent(model=llm, tools=[memory.remember]).run("My cat is called Miso."))

    # A new agent, with an empty message list. All that the two share is the file.
    memory = Memory(path, embed)
    print(MiniAgent(model=llm, tools=[memory.recall]).run("What is my pet's name?"))

    print(memory.recall("How do I get into the house?"))  # The nearest note comes first.

# Exercise 7, in exercises.py: recall without a tool.
