"""The course's exercises. Write one, and let the checker tell you what is still wrong:

    python examples/lessons/check.py 1

Import whatever you need. solutions.py has an answer to each.
"""

from collections.abc import Callable
from pathlib import Path

from pydantic import BaseModel

from mini_agent import Function, Json, Message, MiniAgent, Model, Tool
from mini_agent.extras.approval import Confirm
from mini_agent.extras.workspace import Workspace

# ---- Part 1: understand the loop


def answer_call(call: Json, functions: dict[str, Function]) -> Message:
    """1. Run the function that `call` names, and return the "tool" message for it.

    If the function raises, the content is "Error: " and the reason.
    """
    raise NotImplementedError


def weather_in(city: str, known: dict[str, str]) -> str:
    """2. Return `known[city]`. For another city, raise an error that lists those that are known."""
    raise NotImplementedError


def without(messages: list[Message], word: str) -> list[Message]:
    """3. Make the model forget: return the messages without any turn that holds `word`.

    A turn is a user message, and all that follows it until the next one.
    """
    raise NotImplementedError


class Contact(BaseModel):
    """4. If a text has no email, this schema forces the model to invent one. Allow it None."""

    name: str
    email: str


def timed(llm: Model, seconds: list[float]) -> Model:
    """5. Return a model that calls `llm`, and appends how long each call took to `seconds`."""
    raise NotImplementedError


def only_sam(name: str, arguments: Json) -> bool | str:
    """6. A `confirm` for approve(). Return True if "to" is "Sam", and else a reason naming Sam."""
    raise NotImplementedError


def answer_from_notes(llm: Model, recall: Callable[[str], str], question: str) -> str:
    """7. A model can forget to call `recall`. Call it yourself, with the question.

    Put what it returns into the system prompt of an agent with no tools, and return its answer.
    """
    raise NotImplementedError


def still_works(tape: Path, tool: Tool, prompt: str) -> bool:
    """8. A test with no model: replay `tape` on an agent that has only this tool.

    Return False if the run leaves the recording, which raises AgentError.
    """
    raise NotImplementedError


def guarded(tools: list[Tool], trusted: set[str], confirm: Confirm) -> list[Tool]:
    """9. Return a server's tools, with approve(tool, confirm) round each that is not trusted."""
    raise NotImplementedError


def as_tool(agent: MiniAgent, name: str, description: str) -> Tool:
    """10. Return a tool with one argument, `question`, which it puts to `agent`.

    Tool.of(function, name=..., description=...) makes a tool under another name.
    """
    raise NotImplementedError


def really_ran(messages: list[Message], name: str) -> bool:
    """11. Catch a false "Sent": tell whether a call to the tool `name` ran, and did not fail.

    A result has its call's id. The content of a failed one is a mini_agent.Failure.
    """
    raise NotImplementedError


# Exercise 12 is in 12_write_the_loop.py.

# ---- Part 2: build with it

# 13. book_a gives a book's number of pages, and book_b the year in which it was published. The
# model is not told that yet.
DESCRIPTIONS = {"book_a": "Look it up.", "book_b": "Look it up."}


def rename(tasks: dict[int, str], task_id: int, title: str) -> str:
    """14. Rename a task, and return a sentence with its new title.

    For an unknown id, change nothing, and raise an error that lists the tasks.
    """
    raise NotImplementedError


def only_named_in(prompt: str) -> Confirm:
    """15. Return a `confirm` for approve(): True if the argument "to" is an address in `prompt`.

    A planted text cannot change what the user wrote. For any other address, it returns a reason.
    """
    raise NotImplementedError


def route(llm: Model, text: str) -> str:
    """16. With only two desks, a job application is a complaint or praise. Give the model a third.

    Use ask() and a class with one field, `topic`. Return "complaint", "praise" or "other".
    """
    raise NotImplementedError


def rows_of(path: Path, query: str) -> list[tuple[object, ...]]:
    """17. Return the rows of any query that reads the SQLite file at `path`.

    A query that would write must raise sqlite3.Error, and leave the file as it was.
    """
    raise NotImplementedError


def invented_sources(answer: str, messages: list[Message]) -> list[str]:
    """18. Return the names like "returns.md" that are in the answer, but in no tool's result."""
    raise NotImplementedError


def code_tool(look: Function, change: Function, confirm: Confirm) -> Tool:
    """19. Return a run_python whose code can call `look` freely, and `change` only if confirmed."""
    raise NotImplementedError


def agent_that_knows(llm: Model, fact: str, max_tokens: int) -> MiniAgent:
    """20. Return an agent with no tools, whose requests are trimmed, yet always hold `fact`.

    Which message does `trim` never drop?
    """
    raise NotImplementedError


def repair(llm: Model, workspace: Workspace, task: str, passes: Callable[[], bool]) -> bool:
    """21. Let an agent do the task with the workspace's tools, and return `passes()`.

    If that is False, take the agent's changes back with `workspace.undo()`. A run that ends in an
    AgentError may have made changes too, and is judged in the same way.
    """
    raise NotImplementedError
