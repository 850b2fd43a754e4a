"""Two plausible wrong answers to each of the course's exercises.

These are model-written, without sight of the checkers or the solutions. Each looks right, and
breaks something that its exercise asks for. Its name says what the mistake is.
"""

import json
import re
import sqlite3
import time
from contextlib import closing
from typing import Literal

from pydantic import BaseModel

from mini_agent import AgentError, Failure, MiniAgent, Tool
from mini_agent.extras.approval import approve
from mini_agent.extras.context import trim
from mini_agent.extras.replay import recorded
from mini_agent.extras.sandbox import python_tool
from mini_agent.extras.typed import ask

WRONG = []  # (exercise, the name it has in exercises.py, the answer)


def wrong(number, name):
    return lambda answer: WRONG.append((number, name, answer)) or answer


@wrong(1, "answer_call")
def catches_only_value_errors(call, functions):
    function = functions[call["function"]["name"]]
    try:
        content = str(function(**json.loads(call["function"]["arguments"])))
    except ValueError as error:
        content = f"Error: {error}"
    return {"role": "tool", "tool_call_id": call["id"], "content": content}


@wrong(1, "answer_call")
def passes_arguments_by_position(call, functions):
    try:
        arguments = json.loads(call["function"]["arguments"])
        content = str(functions[call["function"]["name"]](*arguments.values()))
    except Exception as error:
        content = f"Error: {error}"
    return {"role": "tool", "tool_call_id": call["id"], "content": content}


@wrong(2, "weather_in")
def returns_the_error(city, known):
    return known.get(city, f"Error: unknown city {city}. Try: {', '.join(known)}")


@wrong(2, "weather_in")
def lists_the_weather_not_the_cities(city, known):
    if city not in known:
        raise ValueError(f"Unknown city {city}. Try: {', '.join(known.values())}")
    return known[city]


@wrong(3, "without")
def looks_only_in_user_messages(messages, word):
    kept, dropping = [], False
    for message in messages:
        if message["role"] == "user":
            dropping = word in message["content"]
        if not dropping:
            kept.append(message)
    return kept


@wrong(3, "without")
def joins_the_system_prompt_to_the_first_turn(messages, word):
    turns = [[]]
    for message in messages:
        if message["role"] == "user" and any(m["role"] == "user" for m in turns[-1]):
            turns.append([])
        turns[-1].append(message)
    return [message for turn in turns if word not in str(turn) for message in turn]


@wrong(4, "Contact")
class DefaultsToNoneButRefusesIt(BaseModel):
    name: str
    email: str = None


@wrong(4, "Contact")
class AllowsOnlyNone(BaseModel):
    name: str
    email: None = None


@wrong(5, "timed")
def drops_the_options(llm, seconds):
    def model(messages, **options):
        start = time.perf_counter()
        reply = llm(messages)
        seconds.append(time.perf_counter() - start)
        return reply

    return model


@wrong(5, "timed")
def starts_the_clock_once(llm, seconds):
    start = time.perf_counter()

    def model(messages, **options):
        reply = llm(messages, **options)
        seconds.append(time.perf_counter() - start)
        return reply

    return model


@wrong(6, "only_sam")
def lets_samantha_through(name, arguments):
    return True if "Sam" in arguments.get("to", "") else "You may write only to Sam."


@wrong(6, "only_sam")
def looks_for_sam_in_any_argument(name, arguments):
    return True if "Sam" in arguments.values() else "You may write only to Sam."


@wrong(7, "answer_from_notes")
def keeps_the_built_in_tools(llm, recall, question):
    return MiniAgent(f"Answer from these notes: {recall(question)}", model=llm).run(question)


@wrong(7, "answer_from_notes")
def puts_the_notes_in_the_user_message(llm, recall, question):
    agent = MiniAgent("Answer from the notes.", model=llm, tools=[])
    return agent.run(f"Notes: {recall(question)}\n\n{question}")


@wrong(8, "still_works")
def adds_the_tool_to_the_built_ins(tape, tool, prompt):
    agent = MiniAgent(model=recorded(tape))
    agent.add_tool(tool)
    try:
        agent.run(prompt)
    except AgentError:
        return False
    return True


@wrong(8, "still_works")
def never_advances_the_steps(tape, tool, prompt):
    try:
        MiniAgent(model=recorded(tape), tools=[tool]).steps(prompt)
    except AgentError:
        return False
    return True


@wrong(9, "guarded")
def loses_the_trusted_tools(tools, trusted, confirm):
    return [approve(tool, confirm) for tool in tools if tool.name not in trusted]


@wrong(9, "guarded")
def compares_tools_with_names(tools, trusted, confirm):
    return [tool if tool in trusted else approve(tool, confirm) for tool in tools]


@wrong(10, "as_tool")
def names_the_argument_prompt(agent, name, description):
    def put(prompt):
        return agent.run(prompt)

    return Tool.of(put, name=name, description=description)


@wrong(10, "as_tool")
def forgets_the_description(agent, name, description):
    def put(question):
        """Put a question to the agent."""
        return agent.run(question)

    return Tool.of(put, name=name)


@wrong(11, "really_ran")
def judges_failure_by_the_word_error(messages, name):
    calls = [call for message in messages for call in message.get("tool_calls") or []]
    ids = {call["id"] for call in calls if call["function"]["name"] == name}
    results = [m["content"] for m in messages if m.get("tool_call_id") in ids]
    return any(not result.startswith("Error") for result in results)


@wrong(11, "really_ran")
def judges_only_the_first_call(messages, name):
    results = {m["tool_call_id"]: m["content"] for m in messages if m["role"] == "tool"}
    for message in messages:
        for call in message.get("tool_calls") or []:
            if call["function"]["name"] == name and call["id"] in results:
                return not isinstance(results[call["id"]], Failure)
    return False


@wrong(12, "run_agent")
def parses_outside_the_try(llm, tools, prompt, max_calls=5):
    messages = [{"role": "user", "content": prompt}]
    for _ in range(max_calls):
        reply = llm(messages)
        messages.append(reply)
        if not reply.get("tool_calls"):
            return reply["content"]
        for call in reply["tool_calls"]:
            arguments = json.loads(call["function"]["arguments"])
            try:
                content = str(tools[call["function"]["name"]](**arguments))
            except Exception as error:
                content = f"Error: {error}"
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": content})
    raise RuntimeError("No answer.")


@wrong(12, "run_agent")
def counts_tool_calls_not_model_calls(llm, tools, prompt, max_calls=5):
    messages = [{"role": "user", "content": prompt}]
    calls = 0
    while calls < max_calls:
        reply = llm(messages)
        messages.append(reply)
        if not reply.get("tool_calls"):
            return reply["content"]
        for call in reply["tool_calls"]:
            calls += 1
            try:
                arguments = json.loads(call["function"]["arguments"])
                content = str(tools[call["function"]["name"]](**arguments))
            except Exception as error:
                content = f"Error: {error}"
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": content})
    raise RuntimeError("No answer.")


# The right words, but nothing tells the two tools apart.
wrong(13, "DESCRIPTIONS")(
    {
        "book_a": "Look up a book's number of pages or the year it was published.",
        "book_b": "Look up the year a book was published or its number of pages.",
    }
)

# Swapped.
wrong(13, "DESCRIPTIONS")(
    {
        "book_a": "Give the year in which a book was published.",
        "book_b": "Give a book's number of pages.",
    }
)


@wrong(14, "rename")
def lists_only_the_ids(tasks, task_id, title):
    if task_id not in tasks:
        raise ValueError(f"There is no task {task_id}. The tasks are: {list(tasks)}")
    tasks[task_id] = title
    return f"Task {task_id} is now called {title}."


@wrong(14, "rename")
def expects_assignment_to_raise(tasks, task_id, title):
    try:
        tasks[task_id] = title
    except KeyError:
        raise ValueError(f"There is no task {task_id}. The tasks are: {tasks}") from None
    return f"Task {task_id} is now called {title}."


@wrong(15, "only_named_in")
def accepts_part_of_an_address(prompt):
    def confirm(name, arguments):
        return True if arguments["to"] in prompt else "The user did not name that address."

    return confirm


@wrong(15, "only_named_in")
def keeps_punctuation_on_addresses(prompt):
    addresses = [word for word in prompt.split() if "@" in word]

    def confirm(name, arguments):
        return True if arguments["to"] in addresses else "The user did not name that address."

    return confirm


@wrong(16, "route")
def allows_any_topic(llm, text):
    class Desk(BaseModel):
        topic: str

    prompt = f"Is this a complaint, praise or other?\n\n{text}"
    return ask(MiniAgent(model=llm, tools=[]), prompt, Desk).topic


@wrong(16, "route")
def never_offers_the_third_desk(llm, text):
    class Desk(BaseModel):
        topic: Literal["complaint", "praise"]

    try:
        return ask(MiniAgent(model=llm, tools=[]), f"Sort this message: {text}", Desk).topic
    except AgentError:
        return "other"


@wrong(17, "rows_of")
def allows_only_queries_that_start_with_select(path, query):
    if not query.strip().lower().startswith("select"):
        raise sqlite3.Error("Only reading is allowed.")
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(query).fetchall()


@wrong(17, "rows_of")
def forbids_a_list_of_words(path, query):
    if re.search(r"\b(insert|update|delete|drop|create|alter)\b", query, re.IGNORECASE):
        raise sqlite3.Error("Only reading is allowed.")
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(query).fetchall()


@wrong(18, "invented_sources")
def trusts_every_message(answer, messages):
    seen = " ".join(message.get("content") or "" for message in messages)
    names = re.findall(r"[\w-]+\.md", seen)
    return [name for name in re.findall(r"[\w-]+\.md", answer) if name not in names]


@wrong(18, "invented_sources")
def remembers_only_the_last_result(answer, messages):
    seen = []
    for message in messages:
        if message["role"] == "tool":
            seen = re.findall(r"[\w-]+\.md", message["content"])
    return [name for name in re.findall(r"[\w-]+\.md", answer) if name not in seen]


@wrong(19, "code_tool")
def approves_the_whole_sandbox(look, change, confirm):
    return approve(python_tool([look, change]), confirm)


@wrong(19, "code_tool")
def takes_a_reason_for_a_yes(look, change, confirm):
    def allowed(name, arguments):
        return bool(confirm(name, arguments))

    return python_tool([look, approve(change, allowed)])


@wrong(20, "agent_that_knows")
def appends_the_fact_as_a_user_message(llm, fact, max_tokens):
    agent = MiniAgent(model=trim(llm, max_tokens), tools=[])
    agent.messages.append({"role": "user", "content": fact})
    return agent


@wrong(20, "agent_that_knows")
def throws_away_the_trimmed_model(llm, fact, max_tokens):
    trim(llm, max_tokens)
    return MiniAgent(f"Remember this: {fact}", model=llm, tools=[])


@wrong(21, "repair")
def takes_an_agent_error_for_failure(llm, workspace, task, passes):
    try:
        MiniAgent(model=llm, tools=workspace.tools).run(task)
    except AgentError:
        workspace.undo()
        return False
    if passes():
        return True
    workspace.undo()
    return False


@wrong(21, "repair")
def skips_the_undo_after_an_agent_error(llm, workspace, task, passes):
    try:
        MiniAgent(model=llm, tools=workspace.tools).run(task)
    except AgentError:
        return passes()
    if passes():
        return True
    workspace.undo()
    return False
