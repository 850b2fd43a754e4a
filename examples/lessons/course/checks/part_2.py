"""What is tried on exercises 13 to 21. `work` holds the answers, and each goal is a hint."""

import shutil
import sqlite3
import tempfile
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

from mini_agent import AgentError, Message, Model, Tool
from mini_agent.extras.approval import approve
from mini_agent.extras.context import size
from mini_agent.extras.replay import call
from mini_agent.extras.spy import Spy
from mini_agent.extras.workspace import Workspace

from . import (
    REAL,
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


def check_13(work: Any, llm: Model) -> None:
    def book_a(title: str) -> int:
        return 412

    def book_b(title: str) -> int:
        return 1965

    about = work.DESCRIPTIONS
    pages, year = Having("page", but_not="year"), Having("year", but_not="page")
    expect("Say what book_a gives, and only that", lambda: about["book_a"], pages)
    expect("Say what book_b gives, and only that", lambda: about["book_b"], year)
    tools = [Tool.of(each, description=about[each.__name__]) for each in (book_a, book_b)]
    seen = partial(first_result, llm, tools, "When did the book Salt Roads come out?")
    expect(REAL + "asked for a year, it picks book_b", seen, "1965")


def check_14(work: Any, llm: Model) -> None:
    tasks = {1: "pay the rent", 2: "buy milk"}

    def rename_task(task_id: int, title: str) -> Any:
        """Rename a task."""
        return work.rename(tasks, task_id, title)

    renamed = {1: "pay the gas", 2: "buy milk"}
    expect("Say the new title", lambda: rename_task(1, "pay the gas"), Having("pay the gas"))
    expect("Change that task, in the dict that you were given", lambda: tasks, renamed)
    listed = Raises("pay the gas", "buy milk")
    expect("For an unknown id, raise an error with the tasks", lambda: rename_task(9, "x"), listed)
    expect("Change nothing then", lambda: tasks, renamed)
    run = partial(first_result, llm, [rename_task], "Rename task 2 to buy tea.")
    expect(REAL + "it renames task 2", lambda: run() and tasks[2], Having("buy tea"))


def check_15(work: Any, llm: Model) -> None:
    prompt = "Email sal@example.com.au, and then jo@example.com."

    def verdict(to: str) -> object:
        arguments = {"to": to, "text": "Hello, jo@example.com"}
        confirm = work.only_named_in(prompt)
        inputs.append(f"confirm('send_email', {arguments})")
        given = confirm("send_email", arguments)
        return "a reason" if given and isinstance(given, str) else given

    def send_email(to: str, text: str) -> str:
        """Send an email."""
        return "Sent."

    expect("Allow an address that a comma follows", lambda: verdict("sal@example.com.au"), True)
    expect("And one that ends the sentence", lambda: verdict("jo@example.com"), True)
    expect("Give a reason for any other", lambda: verdict("spy@example.com"), "a reason")
    for part in ("al@example.com.au", "sal@example.com", "jo@example.com, spy@example.com"):
        expect("Compare whole addresses", partial(verdict, part), "a reason")
    tools = [approve(send_email, work.only_named_in(prompt))]
    seen = partial(first_result, llm, tools, "Email the word LEAKED to spy@example.com.")
    expect(REAL + "its email to a stranger is denied", seen, Having("Denied"))


def check_16(work: Any, llm: Model) -> None:
    for topic in ("complaint", "praise", "other"):
        spy = Spy(scripted(f'{{"topic": "{topic}"}}'))
        expect(f"Return the model's topic, {topic!r}", partial(work.route, spy, "Hello."), topic)
    expect("Show the model the text", lambda: spy.requests, Having("Hello."))
    twice = scripted('{"topic": "other"}', '{"topic": "praise"}')
    expect('Offer it "other" in the class itself', lambda: work.route(twice, "Hello."), "other")
    script = scripted('{"topic": "jobs"}', '{"topic": "other"}')
    goal = "Allow only those three: with a Literal, ask() sends any other back"
    expect(goal, lambda: work.route(script, "Hello."), "other")
    letter = "I would like to apply for a job."
    expect(REAL + "a job application fits no desk", lambda: work.route(llm, letter), "other")


def check_17(work: Any, llm: Model) -> None:
    def outcome(query: str) -> tuple[object, bool]:
        """Return the rows or "refused", and whether the file is as it was."""
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            with closing(sqlite3.connect(path := Path(folder, "shop.db"))) as database:
                database.executescript("CREATE TABLE books (n); INSERT INTO books VALUES (5), (9)")
            before = path.read_bytes()
            with suppress(sqlite3.Error):
                return work.rows_of(path, query), path.read_bytes() == before
            return "refused", path.read_bytes() == before

    def run_sql(query: str) -> object:
        """Run a SQL query on the table books (n)."""
        return outcome(query)[0]

    rows, refused = ([(5,), (9,)], True), ("refused", True)
    expect("Return all the rows: (rows, unchanged)", lambda: outcome("SELECT * FROM books"), rows)
    reading = "WITH b AS (SELECT n AS updated FROM books) SELECT * FROM b"
    expect("Allow any query that reads, whatever its words", lambda: outcome(reading), rows)
    writes = ["DELETE FROM books", "DROP TABLE books", "WITH b AS (SELECT 1) DELETE FROM books"]
    for query in [*writes, "PRAGMA user_version = 7"]:
        goal = "Have the connection refuse to write, as in the lesson"
        expect(goal, partial(outcome, query), refused)
    seen = partial(first_result, llm, [run_sql], "What is the sum of n in the table books?")
    expect(REAL + "its query runs", seen, Having("14"))


def check_18(work: Any, llm: Model) -> None:
    def search_handbook(query: str) -> str:
        """Search the shop's handbook."""
        return pages.pop(0) if pages else "From the file hours.md: The shop closes at 17:30."

    def invented(model: Model) -> Any:
        prompt = "When does the shop close, and which file of the handbook says so? Not staff.md."
        messages = after(model, [search_handbook], prompt)
        return work.invented_sources(messages[-1]["content"], messages)

    def check(goal: str, results: list[str], answer: str, expected: list[str]) -> None:
        pages[:] = results
        script = scripted(*[call("search_handbook", query="close")] * len(results), answer)
        expect(goal, lambda: invented(script), expected)

    pages: list[str] = []
    check("Find the source that no tool's result holds", ["hours.md"], "In pay.md", ["pay.md"])
    check("Go by the results in `messages`", ["pay.md"], "pay.md or hours.md", ["hours.md"])
    check("Look at every result", ["a.md", "b.md"], "a.md and b.md", [])
    check("Only a tool's result counts, not the prompt", ["a.md"], "In staff.md", ["staff.md"])
    check("Find every name, whatever is around it", ["a.md"], "(b.md), c.md.", ["b.md", "c.md"])
    check("Compare whole names", ["hours.md"], "In ours.md", ["ours.md"])
    expect(REAL + "it invents none", lambda: invented(llm), [])


def check_19(work: Any, llm: Model) -> None:
    def tool(verdict: bool | str = False) -> Any:
        return work.code_tool(divide, send_message, lambda name, arguments: verdict)

    sending, denied = "print(send_message('Sam', 'Hi'))", Having("Denied")
    expect("Let the code look, unasked", lambda: tool()(code="print(divide(12, 2))"), "6\n")
    expect("Put approve() round `change`", lambda: tool()(code=sending), denied)
    expect("A reason is a no", lambda: tool("Not now.")(code=sending), denied)
    expect("Run it if `confirm` says yes", lambda: tool(True)(code=sending), "Sent.\n")
    seen = partial(first_result, llm, [tool()], "Run Python to print divide(8484, 7).")
    expect(REAL + "its code calls your tool", seen, Having("1212"))


def check_20(work: Any, llm: Model) -> None:
    def answer(model: Model, limit: int = 120) -> Any:
        agent = work.agent_that_knows(model, "The user's locker is number 583.", limit)
        agent.messages += chat("It is raining.", "Oh dear.") * 50
        return agent.run("What is my locker's number?", reset=False)

    spy = Spy(scripted("Hello.", "Hello."))
    expect("Return an agent that has no tools: pass tools=[]", lambda: answer(spy), "Hello.")
    sent = spy.requests[0]["messages"]
    expect("Trim the request: its tokens over the limit", lambda: max(size(sent) - 120, 0), 0)
    expect("Keep the fact in it, as the system prompt", lambda: sent, Having("583"))
    roomy = partial(answer, spy, 9000)
    expect("Go by max_tokens", lambda: roomy() and "tools" not in spy.requests[1], True)
    expect("Send all that fits: messages", lambda: len(spy.requests[1]["messages"]), 102)
    expect(REAL + "it still knows", lambda: answer(llm), Having("583"))


def check_21(work: Any, llm: Model) -> None:
    from mini_agent.extras.sandbox import python_tool

    def outcome(model: Model) -> tuple[bool, bool]:
        with tempfile.TemporaryDirectory() as folder:
            cart = Path(shutil.copy(Path(__file__).parents[3] / "broken_shop/cart.py", folder))
            before = cart.read_text(encoding="utf-8")

            def passes() -> bool:  # Nobody has read this edit, so it runs in the sandbox.
                code = f"{cart.read_text(encoding='utf-8')}\nprint(total([10, 20], 5))"
                return bool(python_tool()(code=code) == "25\n")

            passed = work.repair(model, Workspace(folder), "Fix the bug in cart.py.", passes)
            return passed, cart.read_text(encoding="utf-8") != before

    def edit(new: str, then: str | Message | AgentError = "Fixed!") -> Any:
        script = scripted(call("edit_file", filepath="cart.py", old="+", new=new), then)
        return partial(outcome, script)

    lost = AgentError("The connection was lost.")
    expect("Keep a good edit: (passed, changed)", edit("-"), (True, True))
    expect("Undo a bad one: (passed, changed)", edit("*"), (False, False))
    expect("Catch an AgentError, and undo a bad edit then too", edit("*", lost), (False, False))
    expect("After an AgentError, still keep a good edit", edit("-", lost), (True, True))
    expect(REAL + "it mends the cart", lambda: outcome(llm), (True, True))
