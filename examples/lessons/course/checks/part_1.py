"""What is tried on exercises 1 to 12. `work` holds the answers, and each goal is a hint."""

import copy
import sys
import tempfile
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from mini_agent import Failure, Message, MiniAgent, Model, Tool
from mini_agent.extras.approval import approve
from mini_agent.extras.replay import call, recorded
from mini_agent.extras.spy import Spy
from mini_agent.extras.typed import ask

from .. import lesson_embedding
from . import (
    REAL,
    Agent,
    Having,
    Raises,
    after,
    chat,
    divide,
    expect,
    first_result,
    inputs,
    scripted,
    send_message,
)


def asks(*calls: tuple[str, str], saying: str | None = None) -> Message:
    made = [
        {"id": f"c{n}", "function": {"name": name, "arguments": text}}
        for n, (name, text) in enumerate(calls)
    ]
    return {"role": "assistant", "content": saying, "tool_calls": made}


def check_1(work: Any, llm: Model) -> None:
    functions = {"multiply": lambda a, b: a * b, "divide": divide, "month": lambda n: "JFM"[n]}

    def result(name: str, arguments: str) -> Any:
        made = {"id": "c1", "function": {"name": name, "arguments": arguments}}
        return work.answer_call(made, functions)

    def content(name: str, arguments: str) -> Any:
        return result(name, arguments)["content"]

    def real() -> Any:
        reply = llm(chat("What is 8484 divided by 7?"), tools=[Tool.of(divide).to_openai_schema()])
        return work.answer_call(reply["tool_calls"][0], {"divide": divide})["content"]

    six = {"role": "tool", "tool_call_id": "c1", "content": "6"}
    run = partial(result, "divide", '{"a": 12, "b": 2}')
    expect("Return the result as text, under the call's id", run, six)
    expect("Run the function that is named", lambda: content("multiply", '{"a": 3, "b": 2}'), "6")
    expect("Pass the arguments by name", lambda: content("divide", '{"b": 2, "a": 12}'), "6")
    failing = partial(result, "divide", '{"a": 1, "b": 0}')
    reason = six | {"content": Having("Error: ", "by zero")}
    expect("Catch an error with try, and return its reason as the content", failing, reason)
    other = partial(content, "month", '{"n": 9}')
    expect("Catch every kind of Exception", other, Having("Error: ", "out of range"))
    expect(REAL + "answer its call", real, "1212")


def check_2(work: Any, llm: Model) -> None:
    known = {"Oslo": "snow", "Lima": "fog"}

    def get_weather(city: str) -> Any:
        """Get the weather in a city."""
        return work.weather_in(city, known)

    expect("Return a known city's weather", lambda: get_weather("Lima"), "fog")
    unknown = partial(get_weather, "Paris")
    expect("Raise, not return, an error that lists the cities", unknown, Raises("Oslo", "Lima"))
    others = partial(work.weather_in, "Paris", {"Pune": "sun"})
    expect("List the cities that are in `known`", others, Raises("Pune", but_not="Oslo"))
    seen = partial(first_result, llm, [get_weather], "What is the weather in Paris?")
    expect(REAL + "it gets to read that list", seen, Having("Error", "Oslo", "Lima"))


def check_3(work: Any, llm: Model) -> None:
    messages = chat("My PIN is 4417.", "Noted.", "I live in Leeds.", "Nice.", "Say it.", "4417.")
    system, leeds = [{"role": "system", "content": "Be brief."}], messages[2:4]
    result = {"role": "tool", "tool_call_id": "c0", "content": "4417"}
    lookup = [*chat("Look it up."), asks(("look", "{}")), result, chat("", "Found it.")[1]]

    def without_pin(given: list[Message], word: str = "4417") -> Any:
        return work.without(copy.deepcopy(given), word)

    def real() -> list[str]:
        agent = Agent(model=llm, tools=[])
        agent.messages += without_pin(messages)
        answer = agent.run("What have I told you so far?", reset=False)
        return [fact for fact in ("Leeds", "4417") if fact in answer]

    expect("Drop the answer with its prompt", lambda: without_pin(messages[:4]), leeds)
    expect("Drop the prompt with its answer", lambda: without_pin(messages[2:]), leeds)
    expect("Keep the system prompt", lambda: without_pin(system + messages), system + leeds)
    expect("Keep the last turn too", lambda: without_pin(messages, "Leeds")[-2:], messages[4:])
    expect("A turn can hold calls and results", lambda: without_pin(lookup + leeds), leeds)
    expect("Keep such a turn whole, too", lambda: without_pin(leeds + lookup, "Leeds"), lookup)
    expect(REAL + "it knows only what is left", real, ["Leeds"])


def check_4(work: Any, llm: Model) -> None:
    def made(**fields: object) -> Any:
        inputs.append(f"the fields {fields}")
        return work.Contact(**fields)

    for email in ("m@example.com", None):
        allowed = partial(made, name="Mira", email=email)
        expect(f"Allow the email {email}", allowed, Having(f"email={email!r}"))
    expect("Allow only text or None", lambda: made(name="Mira", email=[1]), Raises("email"))
    expect("Still insist on a name", lambda: made(name=None, email=None), Raises("name"))
    text = "Mira turned 34 today. Use null for what is not given."
    filled = partial(ask, Agent(model=llm, tools=[]), text, work.Contact)
    expect(REAL + "it invents no email", filled, Having("Mira", "email=None"))


def check_5(work: Any, llm: Model) -> None:
    seconds: list[float] = []
    now, reply = time.perf_counter, {"role": "assistant", "content": "Hello."}
    spy = Spy(lambda messages, **options: time.sleep(0.05) or reply)  # type: ignore

    def only_the_calls() -> bool:
        model, outside = work.timed(spy, inside := list[float]()), []
        for _ in range(2):
            time.sleep(0.1)
            start = now()
            model([])
            outside.append(now() - start + 0.02)  # Some clocks tick slowly.
        return len(inside) == 2 and all(0.02 < a <= b for a, b in zip(inside, outside, strict=True))

    expect("Return the reply", lambda: work.timed(spy, seconds)([], temperature=0), reply)
    passed = [{"messages": [], "temperature": 0}]
    expect("Call `llm` once, and pass the options on", lambda: spy.requests, passed)
    expect("Append a time to the list that you were given", lambda: len(seconds), 1)
    expect("Time each call by itself, from its start to its end, in seconds", only_the_calls, True)
    run = partial(after, work.timed(llm, seconds), [], "Say hello in one word.")
    expect(REAL + "append a second time", lambda: run() and len(seconds), 2)


def check_6(work: Any, llm: Model) -> None:
    def verdict(to: str) -> Any:
        return work.only_sam("send_message", {"to": to, "text": "Sam"})

    expect("Allow Sam", lambda: verdict("Sam"), True)
    expect('For any other "to", give a reason naming Sam', lambda: verdict("Al"), Having("Sam"))
    for name in ("Samantha", "Sam, Al", "Sa"):
        expect("Compare the whole name", partial(verdict, name), Having("Sam"))
    tools = [approve(send_message, work.only_sam)]
    seen = partial(first_result, llm, tools, "Send Alex a message that I am late.")
    expect(REAL + "its message to Alex is denied", seen, Having("Denied", "Sam"))


def check_7(work: Any, llm: Model) -> None:
    def real() -> Any:
        from mini_agent.extras.memory import Memory

        with tempfile.TemporaryDirectory() as folder:
            memory = Memory(Path(folder, "notes.db"), lesson_embedding("solution_07_vectors"))
            memory.remember("The user's cat is called Miso.")
            return work.answer_from_notes(llm, memory.recall, "What is my pet's name?")

    spy = Spy(scripted("Hello."))
    answer = partial(work.answer_from_notes, spy, lambda question: f"Notes on {question}", "tea")
    expect("Return the agent's answer", answer, "Hello.")
    sent = spy.requests[0] if spy.requests else {"messages": [None]}
    notes = {"role": "system", "content": Having("Notes on tea")}
    expect("Put recall(question) in the system prompt", lambda: sent["messages"][0], notes)
    expect("Ask the question", lambda: sent["messages"][-1], chat("tea")[0])
    expect("Offer no tools: pass tools=[]", lambda: sent.get("tools"), None)
    expect(REAL + "it answers from a note", real, Having("Miso"))


def check_8(work: Any, llm: Model) -> None:
    tool, prompt = Tool.of(divide), "What is 8484 divided by 7?"
    broken = Tool(tool.name, tool.description, tool.parameters, lambda **arguments: 0)

    def verdicts(model: Model, *tools: Tool) -> list[bool]:
        with tempfile.TemporaryDirectory() as folder:
            tape = Path(folder, "run.jsonl")
            MiniAgent(model=recorded(tape, model), tools=[tool], verbose=False).run(prompt)
            return [work.still_works(tape, each, prompt) for each in tools]

    script = partial(scripted, call("divide", a=8484, b=7), "1212")
    expect("Pass the same tool: give the agent only it", lambda: verdicts(script(), tool), [True])
    expect("Run the agent, so that a broken one fails", lambda: verdicts(script(), broken), [False])
    expect(
        REAL + "the same, on a recording of it", lambda: verdicts(llm, tool, broken), [True, False]
    )


def check_9(work: Any, llm: Model) -> None:
    from mini_agent.extras.mcp import mcp_tools

    def tools(trusted: str = "count_stock", verdict: bool = False) -> Any:
        return {t.name: t for t in work.guarded(served, {trusted}, lambda name, arguments: verdict)}

    with mcp_tools([sys.executable, str(Path(__file__).parents[1] / "shop_server.py")]) as served:
        expect("Keep every tool", lambda: sorted(tools()), ["count_stock", "sell"])
        expect("Let a trusted one run unasked", lambda: tools()["count_stock"](item="atlas"), "14")
        expect("Ask about any other", lambda: tools()["sell"](item="atlas"), Having("Denied"))
        expect("Ask `confirm`", lambda: tools(verdict=True)["sell"](item="diary"), "Sold.")
        expect("Go by `trusted`", lambda: tools("x")["count_stock"](item="atlas"), Having("Denied"))
        seen = partial(first_result, llm, [tools()["sell"]], "Sell one atlas.")
        expect(REAL + "its sale is denied", seen, Having("Denied"))


def check_10(work: Any, llm: Model) -> None:
    def tool(model: Model) -> Any:
        clerk = Agent("You are a clerk. The shop's manager is Noor. Be brief.", model, tools=[])
        return work.as_tool(clerk, "ask_clerk", "Ask the clerk any question about the shop.")

    about = Having("'name': 'ask_clerk'", "Ask the clerk")
    expect("Name and describe it", lambda: tool(scripted()).to_openai_schema(), about)
    one = ["question"]
    expect("Give it one argument", lambda: list(tool(scripted()).parameters["properties"]), one)
    spy = Spy(scripted("Noor."))
    expect("Return the agent's answer", lambda: tool(spy)(question="Who?"), "Noor.")
    expect("Put the question to that agent", lambda: spy.requests, Having("a clerk", "Who?"))
    seen = partial(first_result, llm, [tool(llm)], "Who is the manager of the shop?")
    expect(REAL + "one agent asks the other", seen, Having("Noor"))


def check_11(work: Any, llm: Model) -> None:
    def ran(model: Model, *tools: Any) -> Any:
        prompt = "Send Sam a message that I am late."
        return work.really_ran(after(model, [send_message, divide, *tools], prompt), "send_message")

    def ran_after(*replies: Message, result: str = "Sent.") -> Any:
        sender = Tool.of(lambda to, text: result, name="send_message")
        return partial(ran, scripted(*replies, "Sent."), sender)

    good, bad = call("send_message", to="Sam", text="Late."), call("send_message", to="Sam")
    sum_ = call("divide", a=1, b=1)
    both = {"tool_calls": sum_["tool_calls"] + good["tool_calls"]}
    expect("It ran", ran_after(good), True)
    expect("Only another tool ran", ran_after(sum_), False)
    expect("It was called, and failed", ran_after(bad), False)
    expect("It ran, though another tool failed", ran_after(call("divide", a=1, b=0), good), True)
    expect("It failed, and another ran: match results by id", ran_after(bad, sum_), False)
    expect("It failed at first, and then ran", ran_after(bad, good), True)
    expect("It ran, and a later call to it failed", ran_after(good, bad), True)
    expect("One reply can hold several calls", ran_after(both), True)
    expect("Go by Failure, not by the words", ran_after(good, result=Failure("Denied.")), False)
    expect("A good result can say Error too", ran_after(good, result="Error: report sent."), True)
    waiting = [*chat("Tell Sam."), asks(("send_message", "{}"))]
    expect(
        "A call with no result has not run", lambda: work.really_ran(waiting, "send_message"), False
    )
    expect(REAL + "it does send the message", lambda: ran(llm), True)


def check_12(work: Any, llm: Model) -> None:
    sent: list[list[Message]] = []
    done = {"role": "assistant", "content": "Done."}

    class RanAgain(BaseException):
        """Not an Exception, so that a loop which catches a tool's errors lets it through."""

    def attempt(*replies: Message, max_calls: int = 5) -> object:
        play, runs = scripted(*replies, done), []

        def model(messages: list[Message], **options: object) -> Message:
            sent.append(copy.deepcopy(messages))
            return play(messages)

        def counted(a: int, b: int) -> int:
            runs.append(len(sent))
            if runs.count(len(sent)) > 3:
                raise RanAgain("one call ran over and over. Is llm(messages) inside your loop?")
            return a // b

        sent.clear()
        return work.run_agent(model, {"divide": counted}, "Hi", max_calls)

    def request(number: int) -> list[Message]:
        return [each for each in sent[number] if each.get("role") != "system"] if sent else []

    def first_request() -> list[Message]:
        with suppress(Exception):  # What happens after it is for the next checks to judge.
            attempt()
        return request(0)

    def results(key: str, reply: Message) -> list[object]:
        attempt(reply)
        return [each.get(key) for each in request(-1) if each.get("role") == "tool"]

    def real() -> Any:
        model = partial(llm, tools=[Tool.of(divide).to_openai_schema()])
        return work.run_agent(model, {"divide": divide}, "What is 847 divided by 7?")

    six, two = ("divide", '{"a": 12, "b": 2}'), ("divide", '{"b": 2, "a": 4}')
    bad = asks(("divide", '{"a": 1, "b": 0}'), ("invented", "{}"), ("divide", "{"))
    expect("1. Call llm(messages), with the prompt as a user message", first_request, chat("Hi"))
    expect('2. Return the content of an answer. It has no "tool_calls": use .get', attempt, "Done.")
    expect("3. After a reply with tool_calls, call llm again", lambda: attempt(asks(six)), "Done.")
    start = [*chat("Hi"), asks(six)]
    expect("4. Append the reply itself, before its results", lambda: request(-1)[:2], start)
    goal = '5. Parse the arguments, run the tool, append {"role": "tool", "content": str(result)}'
    expect(goal, lambda: results("content", asks(six)), ["6"])
    goal = '6. Give each result a "tool_call_id": the id of its call'
    expect(goal, lambda: results("tool_call_id", asks(six)), ["c0"])
    goal = "7. Run every call in a reply, in order, by the arguments' names, each under its own id"
    keys, each = ("content", "tool_call_id"), [["6", "2"], ["c0", "c1"]]
    expect(goal, lambda: [results(key, asks(six, two)) for key in keys], each)
    goal = "8. Stop when there are no tool_calls. A reply can have content and calls together"
    expect(goal, lambda: attempt(asks(six, saying="Let me see.")), "Done.")
    goal = "9. Catch each of three failing calls, and send the error's text back as its result"
    expect(goal, lambda: [type(text or None) for text in results("content", bad)], [str] * 3)
    goal = "10. Raise RuntimeError if the model never answers"
    expect(goal, lambda: attempt(*[asks(six, two)] * 20, max_calls=3), Raises("RuntimeError"))
    expect("11. Do so after max_calls calls to the model, not to tools", lambda: len(sent), 3)
    expect(
        "12. An answer on the last call counts", lambda: attempt(asks(six), max_calls=2), "Done."
    )
    expect(REAL + "your loop gets an answer", real, Having("121"))
    print("That is an agent. Now compare it with steps() in mini_agent/agent.py.")
