import json

import pytest
from conftest import results
from hypothesis import given
from hypothesis import strategies as st
from loopback import events, failure, step

from mini_agent import AgentError, MiniAgent
from mini_agent.extras.react import react
from mini_agent.extras.replay import scripted
from mini_agent.extras.streaming import streaming
from mini_agent.extras.streaming.deltas import add_detail, join_calls


def test_text_comes_in_pieces_and_usage_is_kept(server, llm):
    pieces = []
    server.play(failure(422, "stream_options: extra inputs"), "abcdefg")
    agent = MiniAgent(model=streaming(llm, pieces.append))
    assert agent.run("go") == "abcdefg" and pieces == ["abc", "def", "g"]
    assert agent.usage["total_tokens"] == 15


def test_a_model_that_cannot_stream_is_shown_whole():
    pieces = []
    MiniAgent(model=streaming(scripted("whole"), pieces.append)).run("go")
    assert pieces == ["whole"]


@pytest.mark.parametrize("inside", [False, True])
def test_react_streams_words_in_either_order(server, llm, inside):
    pieces, answer = [], 'It is "42"\né😀. ' * 60
    server.play(step(name="calculator", expression="6*7"), step(answer))
    model = react(streaming(llm, pieces.append)) if inside else streaming(react(llm), pieces.append)
    MiniAgent(model=model).run("go")
    assert "".join(pieces) == answer and len(pieces) > 10


@pytest.mark.parametrize("tail", ["", 'data: {"error": {"message": "boom"}}\n\n', "data: {\n\n"])
def test_a_broken_stream_is_an_error(server, llm, tail):
    server.play((200, events({"content": "half"}, finish=None)[1] + tail))
    agent = MiniAgent(model=streaming(llm, len))
    with pytest.raises(AgentError):
        agent.run("go")
    assert agent.messages[-1]["role"] == "user"


def test_a_call_that_ends_with_an_empty_reason(server, llm):
    call = {"function": {"name": "calculator", "arguments": {"expression": "1+1"}}}
    server.play(events({"tool_calls": [call]}, finish=""), "ok")
    agent = MiniAgent(model=streaming(llm, len))
    agent.run("go")
    assert results(agent) == ["2"]


@given(
    st.lists(st.dictionaries(st.text(), st.integers()).map(json.dumps), min_size=1, max_size=4),
    st.sampled_from([lambda n: {}, lambda n: {"index": 0}, lambda n: {"index": n + 1}]),
    st.booleans(),
    st.integers(1, 9),
)
def test_fragments_are_sorted_into_their_calls(arguments, index, with_ids, size):
    fragments = []
    for n, text in enumerate(arguments):
        for at in range(0, len(text), size):
            function = {"name": "" if at else "f", "arguments": text[at : at + size]}
            fragments.append(
                {**index(n), "id": f"c{n}" * (with_ids and not at), "function": function}
            )
    assert [call["function"] for call in join_calls(fragments)] == [
        {"name": "f", "arguments": text} for text in arguments
    ]


def test_reasoning_blocks_are_joined():
    details = []
    for piece in ({"text": "a"}, {"text": "b"}, {"signature": "s"}):
        add_detail(details, {"type": "reasoning.text", "index": 0, **piece})
    assert details == [{"type": "reasoning.text", "index": 0, "text": "ab", "signature": "s"}]
