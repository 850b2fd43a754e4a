"""Lesson 18: to answer from your own documents, give the agent a search, and check its source.

This is all there is to RAG (retrieval-augmented generation): the text gets into the messages.
"""

import re
from pathlib import Path

from course import lesson_model

from mini_agent import MiniAgent

files = sorted(Path(__file__).with_name("handbook").glob("*.md"))
documents = {file.name: file.read_text(encoding="utf-8") for file in files}
found: set[str] = set()


def words(text: str) -> set[str]:
    """Return the starts of the longer words, so that "returned" meets "returns"."""
    return {word[:5] for word in re.findall(r"\w{4,}", text.lower())}


def search_handbook(query: str) -> str:
    """Search the shop's handbook."""
    # Counting shared words will do for three pages. Lesson 7's Memory finds by meaning instead.
    name = max(documents, key=lambda name: len(words(documents[name]) & words(query)))
    if not words(documents[name]) & words(query):
        return "Nothing found. Try other words."
    found.add(name)
    return f"From the file {name}:\n{documents[name]}"  # A model can cite only what it is shown.


agent = MiniAgent(model=lesson_model(), tools=[search_handbook])
print(agent.run("How long do I have to return a book?"))
answer = agent.run("Which file says so?", reset=False)  # A small model does one thing at a time.
print(answer)

# A model can invent a source as easily as a fact, so check the citation in code.
cited = [name for name in found if name in answer]
print("Cited, and really read:", ", ".join(cited) or "nothing, so do not trust that answer")

# Exercise 18, in exercises.py: catch an invented source.
