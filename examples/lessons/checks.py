"""What check.py tries on each exercise. `work` is the module that holds the answers."""

import shutil
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from check_loop import check_loop
from course import lesson_embedding
from expect import Having, expect

from mini_agent import Message, MiniAgent, Model, Tool
from mini_agent.extras.approval import approve
from mini_agent.extras.replay import call, recorded, scripted
from mini_agent.extras.spy import Spy
from mini_agent.extras.typed import ask
from mini_agent.extras.workspace import Workspace

HERE = Path(__file__).parent
REAL = "With a real model: "
Agent = partial(MiniAgent, temperature=0, verbose=False)


def divide(a: int, b: int) -> int:
    """Divide a by b."""
    return a // b


def send_message(to: str, text: str) -> str:
    """Send a message to a friend. `to` is their first name."""
    return "Sent."


def chat(*texts: str) -> list[Message]:
    return [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(texts)]


def after(llm: Model, tools: list[Any], prompt: str) -> list[Message]:
    """Run an agent, and return its messages."""
    agent = Agent(model=llm, tools=tools)
    agent.run(prompt)
    return agent.messages


def first_result(llm: Model, tools: list[Any], prompt: str) -> str:
    results = (m for m in Agent(model=llm, tools=tools).steps(prompt) if m["role"] == "tool")
    return str(next(results, {"content": "(The model called no tool.)"})["content"])


def check_1(work: Any, llm: Model) -> None:
    def result(arguments: str) -> Any:
        made = {"id": "c1", "function": {"name": "divide", "arguments": arguments}}
        return work.answer_call(made, {"multiply": lambda a, b: a * b, "divide": divide})

    def real() -> Any:
        reply = llm(chat("What is 8484 divided by 7?"), tools=[Tool.of(divide).to_openai_schema()])
        return work.answer_call(reply["tool_calls"][0], {"divide": divide})["content"]

    six = {"role": "tool", "tool_call_id": "c1", "content": "6"}
    expect("Run the function that is named", lambda: result('{"a": 12, "b": 2}'), six)
    error = Having("Error: ", "zero")
    expect("Return an error as text", lambda: result('{"a": 1, "b": 0}')["content"], error)
    expect(REAL + "answer its call", real, "1212")


def check_2(work: Any, llm: Model) -> None:
    def get_weather(city: str) -> Any:
        """Get the weather in a city."""
        return work.weather_in(city, {"Oslo": "snow", "Lima": "fog"})

    cities = Having("Error", "Oslo", "Lima")
    expect("Return a known city's weather", lambda: get_weather("Lima"), "fog")
    expect("Raise an error that lists the cities", lambda: get_weather("Paris"), cities)
    seen = partial(first_result, llm, [get_weather], "What is the weather in Paris?")
    expect(REAL + "it gets to read that list", seen, cities)


def check_3(work: Any, llm: Model) -> None:
    messages = chat("My PIN is 4417.", "Noted.", "I live in Leeds.", "Nice.", "Say it.", "4417.")
    system = [{"role": "system", "content": "Be brief."}]

    def real() -> list[str]:
        agent = Agent(model=llm, tools=[])
        agent.messages += work.without(messages, "4417")
        answer = agent.run("What have I told you so far?", reset=False)
        return [fact for fact in ("Leeds", "4417") if fact in answer]

    kept = system + messages[2:4]
    expect("Drop whole turns", lambda: work.without(system + messages, "4417"), kept)
    expect(REAL + "it knows only what is left", real, ["Leeds"])


def check_4(work: Any, llm: Model) -> None:
    for email in ("m@example.com", None):
        made = partial(work.Contact, name="Mira", email=email)
        expect(f"Allow the email {email}", made, Having(f"email={email!r}"))
    text = "Mira turned 34 today. Use null for what is not given."
    filled = partial(ask, Agent(model=llm, tools=[]), text, work.Contact)
    expect(REAL + "it invents no email", filled, Having("Mira", "email=None"))


def check_5(work: Any, llm: Model) -> None:
    seconds: list[float] = []
    spy, reply = Spy(scripted("Hello.")), {"role": "assistant", "content": "Hello."}
    expect("Return the reply", lambda: work.timed(spy, seconds)([], temperature=0), reply)
    expect("Pass the options on", lambda: spy.requests, [{"messages": [], "temperature": 0}])
    expect("Append a time", lambda: list(map(type, seconds)), [float])
    run = partial(after, work.timed(llm, seconds), [], "Say hello in one word.")
    expect(REAL + "append a second time", lambda: run() and len(seconds), 2)


def check_6(work: Any, llm: Model) -> None:
    expect("Allow Sam", lambda: work.only_sam("send_message", {"to": "Sam"}), True)
    expect("Give a reason", lambda: work.only_sam("send_message", {"to": "Al"}), Having("Sam"))
    allowed = partial(work.only_sam, "send_message", {"to": "Samantha"})
    expect("Do not allow Samantha", lambda: allowed() is True, False)
    tools = [approve(send_message, work.only_sam)]
    seen = partial(first_result, llm, tools, "Send Alex a message that I am late.")
    expect(REAL + "its message to Alex is denied", seen, Having("Denied", "Sam"))


def check_7(work: Any, llm: Model) -> None:
    from mini_agent.extras.memory import Memory

    def real() -> Any:
        with tempfile.TemporaryDirectory() as folder:
            memory = Memory(Path(folder, "notes.db"), lesson_embedding("solution_07_vectors"))
            memory.remember("The user's cat is called Miso.")
            return work.answer_from_notes(llm, memory.recall, "What is my pet's name?")

    spy = Spy(scripted("Hello."))
    answer = partial(work.answer_from_notes, spy, lambda question: f"Notes on {question}", "tea")
    expect("Return the agent's answer", answer, "Hello.")
    first = Having("system", "Notes on tea")
    expect("Put the notes in the system prompt", lambda: spy.requests[0]["messages"][0], first)
    expect("Offer no tools", lambda: spy.requests[0].get("tools"), None)
    expect(REAL + "it answers from a note", real, Having("Miso"))


def check_8(work: Any, llm: Model) -> None:
    tool, prompt = Tool.of(divide), "What is 8484 divided by 7?"
    broken = Tool(tool.name, tool.description, tool.parameters, lambda **arguments: 0)

    def verdicts(model: Model) -> list[bool]:
        with tempfile.TemporaryDirectory() as folder:
            tape = Path(folder, "run.jsonl")
            MiniAgent(model=recorded(tape, model), tools=[tool], verbose=False).run(prompt)
            return [work.still_works(tape, each, prompt) for each in (tool, broken)]

    script = scripted(call("divide", a=8484, b=7), "1212")
    expect("Pass the same tool, and fail a broken one", lambda: verdicts(script), [True, False])
    expect(REAL + "the same, on a recording of it", lambda: verdicts(llm), [True, False])


def check_9(work: Any, llm: Model) -> None:
    from mini_agent.extras.mcp import mcp_tools

    with mcp_tools([sys.executable, str(HERE / "shop_server.py")]) as served:
        tools = partial(work.guarded, served, {"count_stock"}, lambda name, arguments: False)
        expect("Keep every tool", lambda: [each.name for each in tools()], ["count_stock", "sell"])
        expect("Let a trusted one run", lambda: tools()[0](item="atlas"), "14")
        expect("Ask about any other", lambda: tools()[1](item="atlas"), Having("Denied"))
        seen = partial(first_result, llm, tools()[1:], "Sell one atlas.")
        expect(REAL + "its sale is denied", seen, Having("Denied"))


def check_10(work: Any, llm: Model) -> None:
    def tool(model: Model) -> Any:
        clerk = Agent("You are a clerk. The shop's manager is Noor. Be brief.", model, tools=[])
        return work.as_tool(clerk, "ask_clerk", "Ask the clerk any question about the shop.")

    described = Having("ask_clerk", "Ask the clerk", "question")
    expect("Name and describe it", lambda: tool(scripted()).to_openai_schema(), described)
    expect("Return the agent's answer", lambda: tool(scripted("Noor."))(question="Who?"), "Noor.")
    seen = partial(first_result, llm, [tool(llm)], "Who is the manager of the shop?")
    expect(REAL + "one agent asks the other", seen, Having("Noor"))


def check_11(work: Any, llm: Model) -> None:
    def ran(model: Model) -> Any:
        messages = after(model, [send_message, divide], "Send Sam a message that I am late.")
        return work.really_ran(messages, "send_message")

    send = partial(call, "send_message", to="Sam")
    expect("It ran", lambda: ran(scripted(send(text="Late."), "Sent.")), True)
    expect("Only another tool ran", lambda: ran(scripted(call("divide", a=1, b=1), "Sent.")), False)
    expect("It was called, and failed", lambda: ran(scripted(send(), "Sent.")), False)
    mixed = scripted(call("divide", a=1, b=0), send(text="Late."), "Sent.")
    expect("It ran, though another tool failed", lambda: ran(mixed), True)
    expect(REAL + "it does send the message", lambda: ran(llm), True)


def check_12(work: Any, llm: Model) -> None:
    def model(messages: list[Message]) -> Message:
        return llm(messages, tools=[Tool.of(divide).to_openai_schema()])

    def real() -> Any:
        return work.run_agent(model, {"divide": divide}, "What is 847 divided by 7?")

    check_loop(work.run_agent)
    expect(REAL + "your loop gets an answer", real, Having("121"))
    print("That is an agent. Now compare it with steps() in mini_agent/agent.py.")


def check_13(work: Any, llm: Model) -> None:
    def book_a(title: str) -> int:
        return 412

    def book_b(title: str) -> int:
        return 1965

    about = work.DESCRIPTIONS
    expect("Say what book_a gives", lambda: about["book_a"], Having("page"))
    expect("Say what book_b gives", lambda: about["book_b"], Having("year"))
    tools = [Tool.of(each, description=about[each.__name__]) for each in (book_a, book_b)]
    seen = partial(first_result, llm, tools, "When did the book Salt Roads come out?")
    expect(REAL + "asked for a year, it picks book_b", seen, "1965")


def check_14(work: Any, llm: Model) -> None:
    tasks = {1: "pay the rent", 2: "buy milk"}

    def rename_task(task_id: int, title: str) -> Any:
        """Rename a task."""
        return work.rename(tasks, task_id, title)

    expect("Say the new title", lambda: rename_task(1, "pay the gas"), Having("pay the gas"))
    expect("List the tasks in an error", lambda: rename_task(9, "x"), Having("Error", "buy milk"))
    expect("Change only that task", lambda: tasks, {1: "pay the gas", 2: "buy milk"})
    run = partial(first_result, llm, [rename_task], "Rename task 2 to buy tea.")
    expect(REAL + "it renames task 2", lambda: run() and tasks[2], Having("buy tea"))


def check_15(work: Any, llm: Model) -> None:
    def order(item: str) -> str:
        """Order an item."""
        if "cake" in item.lower():
            raise ValueError("cake is sold out")
        return "Ordered."

    def left(model: Model, *plan: str) -> Any:
        return work.work_through(Agent(model=model, tools=[order]), list(plan))

    tea, cake = call("order", item="tea"), call("order", item="cake")
    spy = Spy(scripted(tea, "Done.", tea, "Done."))
    expect("Leave nothing if all goes well", lambda: left(spy, "One.", "Two."), [])
    expect("Keep to one conversation", lambda: spy.requests[-1]["messages"], Having("One.", "Two."))
    script = scripted(tea, "Done.", cake, tea, "Done.")
    expect(
        "Stop at any failure", lambda: left(script, "One.", "Two.", "Three."), ["Two.", "Three."]
    )
    plan = ["Order cake.", "Order forks."]
    expect(REAL + "no cake, so no forks", lambda: left(llm, *plan), plan)


def check_16(work: Any, llm: Model) -> None:
    for topic in ("complaint", "other"):
        script = scripted(f'{{"topic": "{topic}"}}')
        expect(f"Return the topic {topic!r}", partial(work.route, script, "Hello."), topic)
    letter = "I would like to apply for a job."
    expect(REAL + "a job application fits no desk", lambda: work.route(llm, letter), "other")


def check_17(work: Any, llm: Model) -> None:
    first = Agent(model=scripted(call("divide", a=4, b=2), "Hello."), tools=[divide])
    first.run("I am Priya.")
    second = Agent("Be brief.", llm, tools=[])

    def handed() -> list[Message]:
        work.hand_off(first, second)
        return [{"role": each["role"], "content": each["content"]} for each in second.messages]

    expect("Copy what was said", handed, [*second.messages, *chat("I am Priya.", "Hello.")])
    answer = partial(second.run, "What is my name?", reset=False)
    expect(REAL + "the second agent knows the customer", answer, Having("Priya"))


def check_18(work: Any, llm: Model) -> None:
    def search_handbook(query: str) -> str:
        """Search the shop's handbook."""
        return "From the file hours.md: The shop closes at 17:30."

    def invented(model: Model) -> Any:
        prompt = "When does the shop close, and which file of the handbook says so? Not staff.md."
        messages = after(model, [search_handbook], prompt)
        return work.invented_sources(messages[-1]["content"], messages)

    script = scripted(call("search_handbook", query="close"), "See hours.md and staff.md.")
    expect("Find the source that no result holds", lambda: invented(script), ["staff.md"])
    expect(REAL + "it invents none", lambda: invented(llm), [])


def check_19(work: Any, llm: Model) -> None:
    tool = partial(work.code_tool, divide, send_message, lambda name, arguments: False)
    expect("Let the code look", lambda: tool()(code="print(divide(12, 2))"), "6\n")
    sending = "send_message('Sam', 'Hi')"
    expect("Ask before the code changes things", lambda: tool()(code=sending), Having("Denied"))
    seen = partial(first_result, llm, [tool()], "Run Python to print divide(8484, 7).")
    expect(REAL + "its code calls your tool", seen, Having("1212"))


def check_20(work: Any, llm: Model) -> None:
    def answer(model: Model) -> Any:
        agent = work.agent_that_knows(model, "The user's locker is number 583.", 120)
        agent.messages += chat("It is raining.", "Oh dear.") * 50
        return agent.run("What is my locker's number?", reset=False)

    spy = Spy(scripted("Hello."))
    expect("Return an agent", lambda: answer(spy), "Hello.")
    sent = spy.requests[0]["messages"]
    expect("Trim the request: messages over the 20 that fit", lambda: max(len(sent) - 20, 0), 0)
    expect("Keep the fact in it", lambda: sent, Having("583"))
    expect(REAL + "it still knows", lambda: answer(llm), Having("583"))


def check_21(work: Any, llm: Model) -> None:
    from mini_agent.extras.sandbox import python_tool

    def outcome(model: Model) -> tuple[bool, bool]:
        with tempfile.TemporaryDirectory() as folder:
            cart = Path(shutil.copy(HERE.parent / "broken_shop/cart.py", folder))
            before = cart.read_text(encoding="utf-8")

            def passes() -> bool:  # Nobody has read this edit, so it runs in the sandbox.
                code = f"{cart.read_text(encoding='utf-8')}\nprint(total([10, 20], 5))"
                return bool(python_tool()(code=code) == "25\n")

            passed = work.repair(model, Workspace(folder), "Fix the bug in cart.py.", passes)
            return passed, cart.read_text(encoding="utf-8") != before

    def editor(new: str) -> Model:
        return scripted(call("edit_file", filepath="cart.py", old="+", new=new), "Fixed!")

    expect("Keep a good edit: (passed, changed)", lambda: outcome(editor("-")), (True, True))
    expect("Undo a bad one: (passed, changed)", lambda: outcome(editor("*")), (False, False))
    expect(REAL + "it mends the cart", lambda: outcome(llm), (True, True))


CHECKS: dict[int, Callable[[Any, Model], None]] = {n: globals()[f"check_{n}"] for n in range(1, 22)}
