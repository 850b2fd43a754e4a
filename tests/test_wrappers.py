"""recovery, context, approval and spy, alone and together."""

import copy
from itertools import permutations

import pytest
from conftest import results
from hypothesis import given
from hypothesis import strategies as st
from loopback import calling, check, completion, failure, step, tool_call

from mini_agent import AgentError, Failure, MiniAgent, OpenAILLM, Tool, calculator
from mini_agent.extras.approval import approve
from mini_agent.extras.context import budget, size, trim
from mini_agent.extras.memory import Memory
from mini_agent.extras.react import react
from mini_agent.extras.recovery import fallback, retry
from mini_agent.extras.replay import scripted
from mini_agent.extras.spy import Spy
from mini_agent.extras.streaming import streaming


def test_fallback_reports_every_failure():
    with pytest.raises(AgentError, match="Model 1: first.*Model 2: .*empty"):
        MiniAgent(model=fallback(scripted(OSError("first")), scripted(""))).run("go")


def test_retry_backs_off(monkeypatch):
    waits, outcomes = (
        [],
        iter([OSError(), Failure("timed out"), "Error: a log", *[OSError("down")] * 3]),
    )
    monkeypatch.setattr("time.sleep", waits.append)

    async def flaky():
        if isinstance(outcome := next(outcomes), OSError):
            raise outcome
        return outcome

    assert retry(flaky)() == "Error: a log" and waits == [0.5, 1]
    with pytest.raises(OSError, match="down"):
        retry(flaky)()


@given(
    st.lists(
        st.lists(st.lists(st.integers(1, 3000), min_size=1, max_size=2), max_size=3),
        min_size=1,
        max_size=5,
    ),
    st.integers(400, 3000),
)
def test_trim_keeps_what_matters(turns, limit):
    messages = [{"role": "system", "content": "system"}]
    for number, steps in enumerate(turns):
        messages.append(task := {"role": "user", "content": f"task {number}"})
        for lengths in steps:
            calls = {f"c{len(messages)}x{n}": length for n, length in enumerate(lengths)}
            messages.append(
                {"role": "assistant", "tool_calls": [tool_call("f", {}, id) for id in calls]}
            )
            messages += [
                {"role": "tool", "tool_call_id": id, "content": "x" * n} for id, n in calls.items()
            ]
        messages.append({"role": "assistant", "content": "answer"})
    before = copy.deepcopy(messages := messages[:-1])
    sent = trim(lambda messages: {"sent": messages}, limit)(messages)["sent"]
    check({"messages": sent})
    assert size(sent) <= limit and sent[0] == messages[0] and task in sent and messages == before
    assert all(m in messages or "[Cut: " in m["content"] for m in sent)
    assert sent == messages or size(messages) > limit


def test_trim_is_never_silent(capsys):
    agent = MiniAgent(model=trim(scripted("a", "b"), 200), tools=[])
    agent.run("x" * 300), agent.run("y" * 300, reset=False)
    assert "not shown 2 older messages" in capsys.readouterr().err
    with pytest.raises(AgentError, match="Shorten the prompt"):
        agent.run("z" * 900)


def test_budget_stops_a_run_and_not_the_next(server, llm):
    server.otherwise = calling("calculator", expression="1")
    agent = MiniAgent(model=budget(llm, 40))
    for runs in (1, 2):
        with pytest.raises(AgentError, match="used 45 tokens"):
            agent.run("go", reset=False)
        assert len(server.requests) == 3 * runs


def test_an_agent_inside_a_tool_does_not_reset_the_budget(server, llm):
    shared = budget(llm, 40)
    clerk = Tool.of(lambda: MiniAgent(model=shared).run("help"), name="clerk")
    server.play(*[calling("clerk"), "done"] * 3)
    with pytest.raises(AgentError, match="used 45 tokens"):
        MiniAgent(model=shared, tools=[clerk]).run("go")


def test_a_wrapped_or_renamed_tool_keeps_its_output_schema():
    def count() -> int:
        return 1

    for tool in (approve(retry(count)), Tool.of(Tool.of(count), name="other")):
        assert tool.output_schema == {"type": "integer"}


@pytest.mark.parametrize(
    ("typed", "result"),
    [
        ("y", "6"),
        ("YES", "6"),
        ("", "not run."),
        ("n", "not run."),
        ("yes, later", "reason: yes, later"),
    ],
)
def test_approval_shows_the_real_arguments(monkeypatch, capsys, typed, result):
    def pay(amount: int, times: int = 2):
        return amount * times

    monkeypatch.setattr("builtins.input", lambda prompt: typed)
    assert str(approve(pay)(amount="3")).endswith(result)
    assert 'pay {"amount":3,"times":2}' in capsys.readouterr().out


def test_approval_denies_when_nobody_can_answer():
    assert "nobody was there" in approve(calculator)(expression="1")
    assert not approve(Tool.of(calculator)).parallel


def test_spy_sees_the_exact_requests(server, llm):
    server.play(step(name="calculator", expression="1"), step("<b>"))
    MiniAgent(model=(spy := Spy(react(llm)))).run("<i>")
    assert spy.requests == server.requests
    assert [message["role"] for message in spy.added(-1)] == ["assistant", "user"]
    assert "&lt;i&gt;" in spy._repr_html_() and "<i>" not in spy._repr_html_()


@pytest.mark.parametrize("order", list(permutations(range(4))), ids=str)
def test_everything_at_once_in_any_order(server, other, llm, order):
    pieces, asked = [], []
    wrappers = [
        react,
        lambda m: trim(m, 2500),
        lambda m: budget(m, 99),
        lambda m: streaming(m, pieces.append),
    ]
    model = fallback(llm, OpenAILLM("spare", other.url))
    for index in order:
        model = wrappers[index](model)
    memory = Memory("notes.db", embed=lambda text: [1, len(text)])
    tools = [approve(tool, lambda name, _: not asked.append(name)) for tool in memory.tools]
    agent = MiniAgent(model=model, tools=[*tools, Tool.of(lambda: "x" * 9000, name="big")])
    server.play(step(name="remember", fact="cat"), failure(402, "broke"))
    other.play(step(name="recall", question="pet"), step(name="big"), completion(step("A cat.")))
    assert agent.run("the task") == "".join(pieces) == "A cat."
    assert asked == ["remember", "recall"] and results(agent)[1] == "Note 1: cat"
    assert other.requests[-1]["messages"][1]["content"] == "the task"
    assert "[Cut: " in other.requests[-1]["messages"][-1]["content"]
