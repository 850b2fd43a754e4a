"""`react(llm, guided=True)`, with scripted models."""

from pathlib import Path

import pytest
from conftest import results
from hypothesis import given
from hypothesis import strategies as st
from loopback import failure

from mini_agent import AgentError, MiniAgent, Tool, calculator
from mini_agent.extras.react import react
from mini_agent.extras.react.guided_form import examples_in, options_for, read_step, write_step
from mini_agent.extras.streaming import streaming

SUM = 'Thought: A sum.\nAction: calculator {"expression": "6*7"}'
REPLY = "Thought: Done.\nAction: reply\nIt is 42."
LINES = st.text('ab é{}":', max_size=9).map(str.strip)
VALUES = st.recursive(st.none() | st.integers() | st.text(), lambda inner: st.lists(inner))


@given(LINES, st.dictionaries(st.text(), VALUES, max_size=3), st.lists(LINES, max_size=3))
def test_a_step_reads_back_as_it_was_written(thought, arguments, lines):
    answer = "\n".join(["Yes.", *lines, "Action: other"])
    for action in ({"name": "reply", "arguments": arguments}, {"answer": answer}):
        assert read_step(write_step(thought, action)) == {"thought": thought, "action": action}


@pytest.mark.parametrize("name", ["examples.txt", "coding.txt"])
def test_every_worked_step_is_in_the_form(name):
    steps = [each["content"] for each in examples_in(name) if each["role"] == "assistant"]
    assert steps and all(write_step(**read_step(step)) == step for step in steps)


def test_a_tool_with_no_arguments_is_allowed_none():
    tool = Tool.of(lambda: 1, name="look").to_openai_schema()["function"]
    assert options_for({"look": tool})["grammar"].endswith('call ::= "look {"  "}"\n')


def test_a_model_that_decides_nothing_gets_nothing_done(server, llm):
    Path("notes.txt").write_text("hello")
    server.otherwise = "Hmm."
    agent = MiniAgent(model=react(llm, guided=True))
    with pytest.raises(AgentError, match="No valid reply"):
        agent.run("Read notes.txt, search the web and work out 2 + 2.")
    assert len(agent.messages) == 2


def test_one_request_a_step_and_what_is_always_added_is_said_once(server, llm, capsys):
    server.play(SUM, REPLY)
    agent = MiniAgent(model=react(llm, guided=True), tools=[calculator])
    assert agent.run("6 times 7?") == "It is 42." and results(agent) == ["42"]
    assert len(server.requests) == 2
    assert server.requests[1]["messages"][-1]["content"] == "Result: 42\n\n(Request: 6 times 7?)"
    labels = [line.split("|")[0].strip() for line in capsys.readouterr().out.splitlines()]
    assert labels == ["react", "loop", "thought", "call", "result", "loop", "thought", "answer"]
    assert "examples" not in agent._repr_html_()


def test_a_repeated_failure_is_pointed_out_and_no_tool_is_taken_away(server, llm):
    server.play(*["Thought: Try.\nAction: down {}"] * 5, REPLY)
    agent = MiniAgent(model=react(llm, guided=True), tools=[Tool.of(lambda: 1 / 0, name="down")])
    agent.run("go")
    told = ["call before" in request["messages"][-1]["content"] for request in server.requests]
    assert told == [False, False, True, True, True, True] and len(results(agent)) == 5
    assert len({request["grammar"] for request in server.requests}) == 1


def test_it_works_on_a_server_without_grammars(server, llm):
    server.play(failure(400, "Unknown field: grammar"), f"{SUM}\nResult: 41", "It is 42.", REPLY)
    agent = MiniAgent(model=react(llm, guided=True), tools=[calculator])
    assert agent.run("go") == "It is 42." and results(agent) == ["42"]
    assert "grammar" not in server.requests[-1] and "sent back" in str(agent.messages[-1]["notes"])


@pytest.mark.parametrize("inside", [False, True])
def test_only_the_words_for_the_user_are_streamed(server, llm, inside):
    pieces = []
    server.play(SUM, REPLY)
    if inside:
        model = react(streaming(llm, pieces.append), guided=True)
    else:
        model = streaming(react(llm, guided=True), pieces.append)
    MiniAgent(model=model).run("go")
    assert "".join(pieces) == "It is 42." and len(pieces) > 1
