import asyncio
import datetime
import json
from typing import Literal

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
