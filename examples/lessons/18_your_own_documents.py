"""Lesson 18: to answer from your own documents, give the agent a search, and check its source.

This is all there is to RAG (retrieval-augmented generation): the text gets into the messages.
"""

import re

from course import FOLDER, lesson_model
from pydantic import BaseModel

from mini_agent import MiniAgent
from mini_agent.extras.typed import ask

files = sorted(FOLDER.glob("handbook/*.md"))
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
    return f"Source: {name}\n{documents[name]}"  # A model can cite only what it is shown.


agent = MiniAgent(model=lesson_model(), tools=[search_handbook])
print(agent.run("How long do I have to return a book?"))


class Citation(BaseModel):
    source: str


# Ask for the citation as a field, so that code can check it. A model can invent a source as easily
# as a fact.
agent.tools.clear()
cited = ask(agent, "Which file says so?", Citation, reset=False).source
print(f"Cited: {cited}. Really read: {cited in found}.")

# Exercise 18, in exercises.py: catch an invented source.
