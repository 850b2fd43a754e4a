"""The rule: compaction shows the summariser all that it drops, in requests that fit."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from loopback import calling, check

from mini_agent import MiniAgent, Tool, calculator
from mini_agent.agent import estimate
from mini_agent.extras.context import compact, size
from mini_agent.extras.conversation import load, save
from mini_agent.extras.replay import call, scripted
from mini_agent.extras.spy import Spy
from mini_agent.extras.streaming import streaming


def is_summary(messages):
    return messages[-1]["content"].endswith("summary only.")


TURNS = st.lists(st.lists(st.sampled_from([1, 60, 900, 2500]), max_size=3), min_size=1, max_size=9)


@given(TURNS, st.sampled_from([900, 3500, 6000]), st.sampled_from(["short", "long " * 9000, ""]))
@settings(max_examples=40)
def test_every_word_is_still_sent_or_was_shown_to_the_summariser(turns, limit, summary):
    requests, summarised = [], set()

    def fetch(name: str, words: int):
        return " ".join(f"w{name}x{n}" for n in range(words))

    def model(messages, tools=(), **options):
        assert size(messages) + (estimate(tools) if tools else 0) <= limit
        if is_summary(messages):
            summarised.update(re.findall(r"\w+", messages[-1]["content"]))
            return {"content": summary}
        requests.append(list(messages))
        return play(messages)

    agent = MiniAgent(model=compact(model, limit), tools=[fetch], verbose=False)
    for turn, lengths in enumerate(turns):
        calls = [call("fetch", name=f"{turn}y{at}", words=n) for at, n in enumerate(lengths)]
        play = scripted(*calls, f"answer{turn}")
        agent.run(f"prompt{turn}", reset=False)
    for request in requests:
        fields = ("role", "content", "tool_calls", "tool_call_id")
        check({"messages": [{key: m[key] for key in fields if m.get(key)} for m in request]})
    sent = {message.get("tool_call_id") or message["content"] for message in requests[-1]}
    for message in agent.messages[:-1]:
        if message["content"] and (message.get("tool_call_id") or message["content"]) not in sent:
            assert set(re.findall(r"\w+", message["content"])) <= summarised


def test_old_results_shrink_before_anything_is_summarised():
    spy = Spy(scripted(call("big"), "Read.", call("big"), "Read.", "Yes."))
    agent = MiniAgent(model=compact(spy, 3000), tools=[Tool.of(lambda: "x" * 7000, name="big")])
    for prompt in ("one", "two", "three"):
        agent.run(prompt, reset=False)
    assert not any("summary" in each for each in agent.messages)
    assert len(spy.requests[-1]["messages"]) == 10 and "[Cut: " in str(spy.requests[-1])


def test_a_page_that_is_cut_says_where_to_go_on(tmp_path):
    (tmp_path / "f").write_text("".join(f"line {number}\n" for number in range(1, 9000)))
    spy = Spy(scripted(call("read_local_file", filepath="f", start_line=5), "ok"))
    MiniAgent(model=compact(spy, 2000)).run("go")
    page = spy.requests[-1]["messages"][-1]["content"]
    last, following = re.search(r"line (\d+)\s+\[There is more.*=(\d+)", page).groups()
    assert int(following) == int(last) + 1


@pytest.mark.parametrize("turns", [30, 300])
def test_the_summary_is_saved_so_a_resumed_turn_costs_the_same(turns):
    spy = Spy(lambda messages, **_: {"content": "Notes." if is_summary(messages) else "Fine."})
    agent = MiniAgent(model=compact(spy, 600), tools=[], verbose=False)
    for _ in range(turns):
        agent.run("word " * 30, reset=False)
    save(agent, "chat.json")
    load(resumed := MiniAgent(model=compact(spy, 600), tools=[]), "chat.json")
    spy.requests.clear()
    resumed.run("Again.", reset=False)
    assert len(spy.requests) <= 2 and "Notes." in str(spy.requests[-1])


def test_compact_summarises_seldom_and_keeps_the_whole_list(server, llm):
    def reply(request):
        last = request["messages"][-1]["content"]
        if last.endswith("summary only."):
            return "The code is 4417." if "4417" in last else "Nothing."
        return calling("calculator", expression="1") if last.startswith("turn") else "answer"

    server.otherwise, pieces = reply, []
    model = streaming(compact(llm, 1000), pieces.append)
    agent = MiniAgent(model=model, tools=[calculator])
    for number in range(30):
        agent.run(f"turn {'4417' * (not number)} {'word ' * 20}", reset=False)
    summaries = [each for each in server.requests if "tools" not in each]
    assert 0 < len(summaries) <= 12 and len(agent.messages) == 121
    assert "4417" in str(server.requests[-1]) and "".join(pieces) == "answer" * 30
    assert max(size(request["messages"]) for request in server.requests) <= 1000
    assert agent.usage["total_tokens"] == 15 * len(server.requests)


def test_compact_trims_and_says_so_if_the_summary_fails(capsys):
    agent = MiniAgent(model=compact(scripted("a", OSError("down"), "b"), 200), tools=[])
    assert [agent.run(letter * 300, reset=False) for letter in "xy"] == ["a", "b"]
    assert "summary failed (down)" in capsys.readouterr().err


def test_an_earlier_summary_outlasts_one_that_fails():
    def model(messages, **options):
        if is_summary(messages) and "yyy" in str(messages):
            raise OSError("down")
        return {"content": "The code is 4417." if is_summary(messages) else "ok"}

    agent = MiniAgent(model=compact(spy := Spy(model), 250), tools=[])
    assert [agent.run(letter * 300, reset=False) for letter in "xyz"] == ["ok"] * 3
    assert "4417" in str(spy.requests[-1]) and "yyy" not in str(spy.requests[-1])
