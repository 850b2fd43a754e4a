import json

import jsonschema
import pytest
from conftest import results
from hypothesis import given
from hypothesis import strategies as st
from loopback import calling, step
from pydantic import BaseModel, Field

from mini_agent import AgentError, MiniAgent
from mini_agent.agent import as_intended, inline
from mini_agent.extras.react import react
from mini_agent.extras.typed import ask, read_json


class Stop(BaseModel):
    city: str = Field(description="Where")
    nights: int = Field(1, ge=1)


def plan(stops: list[Stop], note: str | None = "none given", title: str = "Trip"):
    return [stops[0].nights, note, title]


def test_own_tools_under_a_strict_schema(server, llm):
    reply = step(name="plan", stops=[{"city": "Oslo", "nights": None}], note=None, title=None)
    server.play(f"Sure!\n```json\n{reply}\n```", step("done"), step("again"))
    agent = MiniAgent(model=react(llm))
    agent.add_tool(plan)
    assert [agent.run("go"), agent.run("more", reset=False)] == ["done", "again"]
    assert results(agent) == ['[1,null,"Trip"]']
    form = server.requests[0]["response_format"]["json_schema"]
    assert form["strict"] and "tools" not in server.requests[0]
    valid = jsonschema.Draft202012Validator(form["schema"]).is_valid
    assert valid(json.loads(reply)) and valid(json.loads(step("done")))
    assert not valid(json.loads(step(name="invented")))
    assert not valid(json.loads(step(name="plan", expression="1")))


def test_a_free_form_dict_is_not_squeezed_into_a_strict_schema(server, llm):
    def tally(counts: dict[str, int]):
        return sum(counts.values())

    server.play(step(name="tally", counts={"a": 2}), step("2"))
    agent = MiniAgent(model=react(llm), tools=[tally])
    agent.run("go")
    assert results(agent) == ["2"]
    assert server.requests[0]["response_format"]["json_schema"]["strict"] is False


@pytest.mark.parametrize(
    "bad", ["prose", "", "[]", '{"action": 3}', step(name="invented"), step("")]
)
def test_an_invalid_reply_is_sent_back(server, llm, bad):
    server.play(bad, step("ok"), bad, bad, bad)
    agent = MiniAgent(model=react(llm))
    assert agent.run("go") == "ok" and agent.usage["total_tokens"] == 30
    assert server.requests[1]["messages"][-1]["content"].startswith("Error:")
    with pytest.raises(AgentError, match="3 tries"):
        agent.run("go")


@given(
    st.dictionaries(st.text(), st.text() | st.sampled_from(["```", "</think>", "}"])),
    st.sampled_from(["%s", "```json\n%s\n```", "<think>{x}</think>%s", "Here: %s Done."]),
)
def test_json_is_read_from_any_wrapping(value, wrapping):
    assert read_json(wrapping % json.dumps(value)) == value


def test_a_typed_answer_uses_tools_and_is_asked_again(server, agent):
    good = '{"city": "Oslo", "nights": 4}'
    server.play(calling("calculator", expression="2*2"), good.replace("4", "0"), good)
    llm, tools = agent.llm, agent.tools
    assert ask(agent, "go", Stop) == Stop(city="Oslo", nights=4)
    assert "nights: Input should be greater" in server.requests[2]["messages"][-1]["content"]
    assert server.requests[2]["response_format"]["json_schema"]["strict"]
    server.otherwise = "no"
    with pytest.raises(AgentError, match="No valid Stop"):
        ask(agent, "go", Stop)
    assert (agent.llm, agent.tools) == (llm, tools)


def test_a_typed_answer_through_react(server, llm):
    server.play(
        step(name="calculator", expression="1"), step("Oslo"), '{"city": "Oslo", "nights": null}'
    )
    assert ask(MiniAgent(model=react(llm)), "go", Stop) == Stop(city="Oslo")


def test_only_a_null_that_means_left_out_is_dropped():
    cat = {"properties": {"age": {"type": "integer"}}}
    dog = {"properties": {"age": {"type": ["integer", "null"]}}}
    pets = {"type": "array", "items": {"anyOf": [cat, dog]}}
    schema = {"properties": {"cat": cat, "pets": pets, "any": {"title": "Any"}, "free": True}}
    value = {"cat": {"age": None}, "pets": [{"age": None}], "free": {"a": None}}
    assert as_intended(value | {"any": None}, schema) == value | {"cat": {}}


def test_a_long_chain_of_definitions_is_cut_off():
    chain = {str(n): {"items": {"$ref": f"#/$defs/{n + 1}"}} for n in range(2000)}
    assert str(inline({"$ref": "#/$defs/0", "$defs": chain})).count("items") == 33


class Person(BaseModel):
    name: str | None = None


@pytest.mark.parametrize("bad", ['{"Person": {"name": "Mira"}}', "It is Mira, so not {} at all."])
def test_an_object_with_none_of_the_fields_is_asked_again(server, llm, bad):
    server.play(bad, '{"name": "Mira"}', "{}")
    agent = MiniAgent(model=llm, tools=[])
    assert [ask(agent, "go", Person).name for _ in range(2)] == ["Mira", None]
