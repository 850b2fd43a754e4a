"""What the page's buttons do, without a browser. The rule: after any edit, the list is valid."""

import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from loopback import completion, tool_call

from mini_agent import AgentError, MiniAgent, calculator
from mini_agent.extras.approval import approve
from mini_agent.extras.replay import call, scripted
from mini_agent.extras.web.visit import Visit

MOVES = st.tuples(st.sampled_from(["run", "step", "prompt", "edit"]), st.integers(0, 99))


@given(st.lists(MOVES, max_size=10))
@settings(max_examples=40)
def test_no_edit_makes_a_request_invalid_or_runs_a_finished_call_again(server, llm, moves):
    ran, numbers = [], iter(range(10**6))

    def reply(request):
        calls = [tool_call("note", {"n": next(numbers)}, f"c{n}") for n in range(3)]
        return "Done." if request["messages"][-1]["role"] == "tool" else completion(calls=calls)

    def note(n: int):
        ran.append(n)

    server.otherwise = reply
    visit = Visit(MiniAgent(model=llm, tools=[note], verbose=False))
    visit.step("Go.")
    for move, number in moves:
        messages = visit.agent.messages
        if move == "edit":
            at = number % len(messages)
            visit.choose(at, number % len(messages[at].get("tool_calls", [0])))
            visit.edit(f'{{"n": {next(numbers)}}}')
        else:
            (visit.run if move == "run" else visit.step)("More." if move == "prompt" else "")
    visit.run("")
    assert len(ran) == len(set(ran)) and visit.agent.messages[-1]["role"] == "assistant"


def test_a_step_is_one_message_even_where_calls_could_run_together():
    both = {"tool_calls": call("calculator", expression="1")["tool_calls"] * 2}
    visit, counts = Visit(MiniAgent(model=scripted(both, "ok"))), []
    for prompt in ("Go.", "", "", "", ""):
        visit.step(prompt)
        counts.append(len(visit.agent.messages))
    assert counts == [3, 4, 5, 6, 6]


def test_a_new_system_prompt_asks_the_first_prompt_again():
    visit = Visit(MiniAgent(model=lambda messages, **_: {"content": messages[0]["content"]}))
    for prompt, system in (("Hi.", "Be brief."), ("Bye.", "Be kind.")):
        visit.choose(0, 0)
        visit.edit(system)
        visit.run(prompt)
    said = [message["content"] for message in visit.agent.messages]
    assert said == ["Be kind.", "Hi.", "Be kind.", "Bye.", "Be kind."]
    with pytest.raises(AgentError, match="give it some text"):
        visit.edit(" ")


def test_a_yes_counts_once_an_inner_agent_asks_too_and_stop_is_a_no():
    sums = [call("calculator", expression="1")] * 2
    inner = MiniAgent(model=scripted(*sums, "ok"), tools=[approve(calculator)])

    def delegate():
        return inner.run("Go.")

    def next_question(after):
        while visit.question in ("", after):
            time.sleep(0.01)
        return visit.question

    visit = Visit(MiniAgent(model=scripted(call("delegate"), "ok"), tools=[delegate]))
    assert visit.start(lambda: visit.run("Go.")) and not visit.start(pytest.fail)
    visit.answer(first := next_question(""), True)
    next_question(first)
    visit.answer(first, True)
    visit.stop()
    with visit.busy:
        results = [each["content"][:6] for each in inner.messages if each["role"] == "tool"]
    assert results == ["1", "Denied"] and visit.agent.messages[-1]["role"] == "tool"


def test_one_agent_cannot_serve_two_visitors():
    Visit(agent := MiniAgent())
    with pytest.raises(AgentError, match="a new agent each time"):
        Visit(agent)
