"""A solution to each exercise. exercises.py says what each must do: try that first."""

import json
import re
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from mini_agent import AgentError, Failure, Function, Json, Message, MiniAgent, Model, Tool
from mini_agent.extras.approval import Confirm, approve
from mini_agent.extras.context import trim
from mini_agent.extras.replay import recorded
from mini_agent.extras.sandbox import python_tool
from mini_agent.extras.typed import ask
from mini_agent.extras.workspace import Workspace


# 1
def answer_call(call: Json, functions: dict[str, Function]) -> Message:
    try:
        function = functions[call["function"]["name"]]
        result = function(**json.loads(call["function"]["arguments"]))
    except Exception as error:  # The model can read an error. It cannot read a crash.
        result = f"Error: {error}"
    return {"role": "tool", "tool_call_id": call["id"], "content": str(result)}


# 2
def weather_in(city: str, known: dict[str, str]) -> str:
    if city not in known:
        raise ValueError(f"no weather for {city}. I know only {' and '.join(known)}.")
    return known[city]


# 3
def without(messages: list[Message], word: str) -> list[Message]:
    turns: list[list[Message]] = [[]]
    for message in messages:
        if message["role"] == "user":
            turns.append([])
        turns[-1].append(message)
    return [message for turn in turns if word not in str(turn) for message in turn]


# 4
class Contact(BaseModel):
    name: str
    email: str | None  # A schema guarantees the shape, never the truth. Leave room for "unknown".


# 5
def timed(llm: Model, seconds: list[float]) -> Model:
    def timing(messages: list[Message], **options: Any) -> Message:
        start = time.perf_counter()
        reply = llm(messages, **options)
        seconds.append(time.perf_counter() - start)
        return reply

    return timing


# 6
def only_sam(name: str, arguments: Json) -> bool | str:
    return True if arguments["to"] == "Sam" else "messages may go only to Sam."


# 7
def answer_from_notes(llm: Model, recall: Callable[[str], str], question: str) -> str:
    system_prompt = f"What the user has told you before:\n{recall(question)}"
    return MiniAgent(system_prompt, llm, temperature=0, tools=[]).run(question)


# 8
def still_works(tape: Path, tool: Tool, prompt: str) -> bool:
    try:
        MiniAgent(model=recorded(tape), tools=[tool], verbose=False).run(prompt)
    except AgentError:
        return False
    return True


# 9
def guarded(tools: list[Tool], trusted: set[str], confirm: Confirm) -> list[Tool]:
    return [tool if tool.name in trusted else approve(tool, confirm) for tool in tools]


# 10
def as_tool(agent: MiniAgent, name: str, description: str) -> Tool:
    def ask_agent(question: str) -> str:
        return agent.run(question)

    return Tool.of(ask_agent, name=name, description=description)


# 11
def really_ran(messages: list[Message], name: str) -> bool:
    calls = [call for message in messages for call in message.get("tool_calls", [])]
    ids = {call["id"] for call in calls if call["function"]["name"] == name}
    results = [each["content"] for each in messages if each.get("tool_call_id") in ids]
    return any(not isinstance(result, Failure) for result in results)


# 12
def run_agent(llm: Model, tools: dict[str, Function], prompt: str, max_calls: int = 5) -> str:
    messages: list[Message] = [{"role": "user", "content": prompt}]
    for _ in range(max_calls):
        reply = llm(messages)
        messages.append(reply)
        if not reply.get("tool_calls"):
            return str(reply["content"])
        for call in reply["tool_calls"]:
            messages.append(answer_call(call, tools))  # Solution 1.
    raise RuntimeError(f"No answer after {max_calls} model calls.")


# 13
DESCRIPTIONS = {
    "book_a": "Get the number of pages in a book.",
    "book_b": "Get the year in which a book was published.",
}


# 14
def rename(tasks: dict[int, str], task_id: int, title: str) -> str:
    if task_id not in tasks:
        raise ValueError(f"there is no task {task_id}. The tasks are: {tasks}")
    tasks[task_id] = title
    return f"Task {task_id} is now: {title}"


# 15
def only_named_in(prompt: str) -> Confirm:
    named = re.findall(r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+", prompt)

    def confirm(name: str, arguments: Json) -> bool | str:
        return True if arguments["to"] in named else "the user did not name that address."

    return confirm


# 16
def route(llm: Model, text: str) -> str:
    class Route(BaseModel):
        topic: Literal["complaint", "praise", "other"]

    rules = 'Sort a letter. If it neither complains nor praises, its topic is "other".'
    return ask(MiniAgent(rules, llm, temperature=0, tools=[]), text, Route).topic


# 17
def rows_of(path: Path, query: str) -> list[tuple[object, ...]]:
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
        database.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)  # Or a query could make another file.
        return database.execute(query).fetchall()


# 18
def invented_sources(answer: str, messages: list[Message]) -> list[str]:
    results = " ".join(message["content"] for message in messages if message["role"] == "tool")
    shown = re.findall(r"\w+\.md", results)
    return [name for name in re.findall(r"\w+\.md", answer) if name not in shown]


# 19
def code_tool(look: Function, change: Function, confirm: Confirm) -> Tool:
    return python_tool(tools=[look, approve(change, confirm)])


# 20
def agent_that_knows(llm: Model, fact: str, max_tokens: int) -> MiniAgent:
    return MiniAgent(fact, trim(llm, max_tokens), temperature=0, tools=[])


# 21
def repair(llm: Model, workspace: Workspace, task: str, passes: Callable[[], bool]) -> bool:
    try:
        MiniAgent(model=llm, tools=workspace.tools).run(task)
    except AgentError as error:
        print(error)
    if passes():
        return True
    workspace.undo()
    return False
