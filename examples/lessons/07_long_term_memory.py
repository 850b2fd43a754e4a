"""Lesson 7: long-term memory is a few more tools, in front of a database that finds by meaning."""

import tempfile
from pathlib import Path

from mini_agent import MiniAgent
from mini_agent.extras.local import default_model
from mini_agent.extras.memory import Memory

llm = default_model()

with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "notes.db")
    Memory(path).remember("The spare key is under the blue pot.")
    print(MiniAgent(model=llm, tools=Memory(path).tools).run("My cat is called Miso."))

    # A new agent, with an empty message list. All that the two share is the file.
    print(MiniAgent(model=llm, tools=Memory(path).tools).run("What is my pet's name?"))

    print(Memory(path).recall("How do I get into the house?"))  # The nearest note comes first.

# Exercise: remember "I live in Leeds", then "I have moved to Porto", and recall where you live.
# Nearest is not newest. What would you store with each note to fix that?
