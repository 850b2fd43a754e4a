import asyncio
import datetime
import itertools
import json
import signal
import sqlite3
import subprocess
import sys
import threading
from functools import partial
from typing import Annotated, Literal, TypedDict

import pytest
from conftest import results
from pydantic import BaseModel, Field, ValidationError

from mini_agent import MiniAgent, Tool
from mini_agent.extras.replay import call, scripted

INTEGER = {"type": "integer"}


class Pair(BaseModel):
    a: int
    b: int


def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


async def add_later(a: int, b: int) -> int:
    await asyncio.sleep(0)
    return a + b


@pytest.mark.parametrize(
    "tool",
    [
        Tool.of(add),
        Tool.of(add_later),
        Tool("add", "", Pair, add),
        Tool("add", "", Pair.model_json_schema(), add),
        Tool(
            "add",
            "",
            {"properties": {"a": {"type": "number"}, "b": INTEGER}, "required": ["a", "b"]},
            add,
        ),
    ],
)
def test_arguments_are_checked_and_converted(tool):
    assert tool(a="5", b="3") == 8
    assert tool.output_schema == INTEGER
    assert tool.to_openai_schema()["function"]["parameters"]["required"] == ["a", "b"]
    with pytest.raises(ValidationError):
        tool(a="five", b=3)


@pytest.mark.parametrize(
    ("schema", "given", "converted", "bad"),
    [
        ({"type": "array", "items": INTEGER, "maxItems": 2}, ["1"], [1], [1, 2, 3]),
        ({"type": ["integer", "null"], "minimum": 1}, None, None, 0),
        ({"type": "number", "maximum": 3}, "2.5", 2.5, "4"),
        ({"type": "number"}, "1e3", 1000, "nan"),
        ({"type": "string", "pattern": "^(?!0)"}, 12, "12", "01"),
        ({"type": "boolean"}, "false", False, "perhaps"),
        ({"enum": ["a", "b"]}, "a", "a", "c"),
        ({"type": "integer", "enum": [1, 2]}, "2", 2, 3),
        ({"type": "object"}, {"k": 1}, {"k": 1}, 1),
        ({"$ref": "#/$defs/Tree"}, {"n": "1", "up": {}}, {"n": 1, "up": {}}, {"n": "x"}),
    ],
)
def test_json_schema_keywords(schema, given, converted, bad):
    tree = {"type": "object", "properties": {"n": INTEGER, "up": {"$ref": "#/$defs/Tree"}}}
    tool = Tool("t", "", {"properties": {"x": schema}, "$defs": {"Tree": tree}}, lambda x: x)
    assert tool(x=given) == converted
    with pytest.raises(ValidationError):
        tool(x=bad)


def test_hints_defaults_and_json_results():
    agent = MiniAgent(model=scripted(call("plan", pair={"a": "1", "b": 2}, _on="2027-01-02"), "ok"))

    @agent.add_tool
    def plan(pair: Pair, _on: datetime.date, json: Literal["é"] = "é", n: int = Field(3, gt=0)):
        return {"pair": pair, "day": _on.day, "json": json, "n": n}

    agent.run("go")
    assert json.loads(results(agent)[0]) == {
        "pair": {"a": 1, "b": 2},
        "day": 2,
        "json": "é",
        "n": 3,
    }
    assert plan.__name__ == "plan"


def test_one_detail_of_a_tool_can_be_overridden_and_required_always_counts():
    renamed = Tool.of(Tool.of(add), name="plus")
    assert (renamed.name, renamed.description, renamed(a="1", b=2)) == ("plus", add.__doc__, 3)
    with pytest.raises(ValidationError):
        Tool("t", "", {"required": ["a"]}, dict)()


def test_an_async_tool_works_inside_a_running_loop():
    async def cell():
        return Tool.of(add_later)(a=1, b=2)

    assert asyncio.run(cell()) == 3


def test_a_tool_added_later_is_sent_and_a_redefined_one_replaces(server):
    server.play("a", "b")
    agent = MiniAgent(tools=[])
    agent.run("1")
    agent.add_tool(name="add", description="Old.", parameters=Pair, func=add)
    agent.add_tool(add)
    agent.run("2")
    assert "tools" not in server.requests[0]
    assert [t["function"]["description"] for t in server.requests[1]["tools"]] == [
        "Add two numbers."
    ]


@pytest.mark.parametrize("func", [lambda: 1, sum])
def test_a_tool_no_provider_could_call_is_refused_at_once(func):
    with pytest.raises(ValueError, match="name"):
        Tool.of(func)


def test_the_first_tool_in_a_fresh_process_can_have_a_default():
    program = "from mini_agent import *; print(*MiniAgent(tools=[web_search]).tools)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "web_search\n"


def used(tool, **arguments):
    """Return what the model reads after calling a tool."""
    agent = MiniAgent(model=scripted(call(Tool.of(tool).name, **arguments), "ok"), tools=[tool])
    agent.run("go")
    return results(agent)[0]


def test_bound_values_are_hidden_fixed_and_the_same_objects():
    def query(cart: list, item: str, db: "Unknown", token: str, **more):  # noqa: F821
        """Ask the shop."""
        cart.append((item, db, token))

    tool = Tool.of(partial(partial(query, cart := [], db="test"), token="hunter2"))
    assert (tool.name, tool.description) == ("query", "Ask the shop.")
    assert list(tool.parameters["properties"]) == ["item"]
    assert "db: Extra" in used(tool, item="a", db="live") and "Error" in used(
        tool, item="a", cart=[]
    )
    tool(item="b")
    assert cart == [("b", "test", "hunter2")]


def test_defaults_stay_here_and_are_not_copied():
    class Login(BaseModel):
        password: str = "hunter2"

    cart = []

    def buy(login: Login, token="hunter2", key: str = Field("hunter2"), cart: list = cart):
        cart.append((login.password, token, key))

    for tool in (Tool.of(buy), Tool("t", "", Login, dict)):
        assert "hunter2" not in str(tool.to_openai_schema()) and "$ref" not in str(tool.parameters)
    Tool.of(buy)(login={"password": None}, token=None, key=None)
    assert cart == [("hunter2",) * 3]


def test_what_the_author_meant():
    def book(
        length: Annotated[int, "in minutes"] = 30,
        guests: list[int] | None = None,
        days: tuple[datetime.datetime, ...] = (),
        note: str = "",
    ):
        return length, guests, [day.date().isoformat() for day in days], note

    tool = Tool.of(book)
    assert tool.parameters["properties"]["length"]["description"] == "in minutes"
    assert tool(length=None, guests='[1, "2"]', note="[1]") == (30, [1, 2], [], "[1]")
    assert tool(days=["20240102", 20240103])[2] == ["2024-01-02", "2024-01-03"]
    assert "2024 is not a date" in used(tool, days=["2024"])


def test_a_null_inside_a_mapping_is_not_dropped():
    def total(scores: dict[str, int]): ...

    assert "scores.b: Input should be" in used(total, scores={"a": 1, "b": None})


def test_a_type_that_cannot_work_is_a_clear_error():
    class Local(BaseModel):
        n: int

    def quoted(value: "Local"): ...
    def live(database: sqlite3.Connection): ...
    def typed(value: TypedDict("Point", {"x": int})): ...  # noqa: F821

    with pytest.raises(ValueError, match="top of its module.*Local"):
        Tool.of(quoted)
    with pytest.raises(ValueError, match="live.*partial.*Connection"):
        Tool.of(live)
    if sys.version_info < (3, 12):
        with pytest.raises(ValueError, match="typed.*typing_extensions"):
            Tool.of(typed)


def test_schemas_that_we_cannot_check_by_still_make_a_tool():
    fields = {
        "word": {"type": "string", "pattern": r"^\p{L}+$"},
        "none": {"enum": []},
        "same": {"$ref": "#/properties/n"},
        "n": INTEGER,
    }
    assert Tool("t", "", {"properties": fields}, dict)(word="é", same="1") == {
        "word": "é",
        "same": 1,
    }
    doubling = {str(n): {"anyOf": [{"$ref": f"#/$defs/{n + 1}"}] * 2} for n in range(30)}
    with pytest.raises(ValueError, match="10,000 references"):
        Tool("t", "", {"properties": {"x": {"$ref": "#/$defs/0"}}, "$defs": doubling}, dict)


def test_a_result_is_whole_or_an_error():
    import pandas

    table = pandas.DataFrame({"n": range(1200)})
    database = sqlite3.connect(":memory:")
    database.row_factory = sqlite3.Row

    async def count():
        yield 1
        yield 2

    def returning(value):
        return used(Tool.of(lambda: value, name="t"))

    assert returning(table).splitlines()[601] == "600,600"
    assert json.loads(returning({"n": table.n.to_numpy()})) == {"n": list(range(1200))}
    assert returning(database.execute("SELECT 1 AS a")) == '[{"a":1}]' and used(count) == "[1,2]"
    assert "must return text, a list or a dict" in returning([object()])
    assert "more than 1,000,000" in returning(itertools.count())


def test_async_tools_share_one_loop_and_must_await_each_other():
    async def where():
        return asyncio.get_running_loop()

    async def outer():
        return Tool.of(add_later)(a=1, b=2)

    async def leave():
        sys.exit(1)

    assert "SystemExit" in used(leave)
    assert Tool.of(where)() is Tool.of(where)() and "await the other" in used(outer)


def test_an_async_tool_works_under_a_running_loop_as_in_a_notebook():
    async def cell():
        return Tool.of(add_later)(a=1, b=2)

    assert asyncio.run(cell()) == 3


@pytest.mark.skipif(sys.platform == "win32", reason="sends a signal to a thread")
@pytest.mark.parametrize("calls", [1, 3])
def test_ctrl_c_cancels_async_tools(calls):
    started, cancelled = [], threading.Semaphore(0)

    async def slow():
        started.append(1)
        try:
            if len(started) == calls:
                await asyncio.sleep(0.1)
                signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            await asyncio.sleep(60)
        except asyncio.CancelledError:
            cancelled.release()
            raise

    reply = {"tool_calls": call("slow")["tool_calls"] * calls}
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        MiniAgent(model=scripted(reply), tools=[Tool.of(slow, parallel=True)]).run("go")
    signal.signal(signal.SIGINT, before)
    assert all(cancelled.acquire(timeout=5) for _ in range(calls))


def test_a_limit_binds_only_the_type_that_it_is_for():
    limits = {"minimum": 1, "maxItems": 1, "pattern": "^a", "minLength": 3}
    schema = {"properties": {"x": {"type": ["integer", "string", "array"], **limits}}}
    tool = Tool("t", "", schema, lambda x: x)
    assert [tool(x=value) for value in (5, "auto", [7])] == [5, "auto", [7]]
    for value in (0, "ab", "manual", [7, 8]):
        with pytest.raises(ValueError):
            tool(x=value)
