"""Random replies, faults and interruptions. SEQUENCES=10000 makes it a long soak."""

import os
import random
import sys
from collections import Counter
from contextlib import contextmanager, suppress
from itertools import count, islice

from loopback import completion, events, failure, tool_call

import mini_agent.agent
from mini_agent import AgentError, MiniAgent, OpenAILLM, Tool
from mini_agent.extras.context import trim
from mini_agent.extras.streaming import streaming


@contextmanager
def ctrl_c_at(line):
    """Raise KeyboardInterrupt before the nth line that agent.py executes."""
    lines = count()

    def tracer(frame, event, argument):
        if frame.f_code.co_filename != mini_agent.agent.__file__:
            return None
        if event == "line" and next(lines) == line:
            raise KeyboardInterrupt
        return tracer

    sys.settrace(tracer)
    try:
        yield
    finally:
        sys.settrace(None)


def random_reply(chance, serial):
    calls = [
        tool_call(
            chance.choice(["safe", "safe", "unsafe", "unsafe", "invented"]),
            chance.choice(
                [{"n": next(serial), "fate": chance.randrange(8)}] * 5 + ['{"n": ', "", "[]"]
            ),
            chance.choice(["", "same", f"id{next(serial)}"]),
        )
        for _ in range(chance.randint(1, 4))
    ]
    faults = [
        failure(400, "no"), completion(""), completion(refusal="no"), (200, "<html>"),
        completion("cut", calls, finish="length"), events({"content": "cut"}, finish=None),
    ]  # fmt: skip
    good = [completion(chance.choice([None, "", "hm"]), calls, chance.choice(["stop", "", None]))]
    return chance.choice(good * 4 + [completion("answer"), chance.choice(faults)])


def run_sequence(seed, server, llm):
    chance, serial, started = random.Random(seed), count(), []

    def work(n: int, fate: int):
        started.append(n)
        if fate < 2:
            raise (KeyboardInterrupt, ValueError)[fate]
        return "\ud800" * (fate - 2)

    llm = chance.choice([llm, streaming(llm, len), trim(llm, 900)])
    tools = [Tool.of(work, name="safe", parallel=True), Tool.of(work, name="unsafe")]
    agent = MiniAgent(model=llm, tools=tools, max_tool_iters=chance.randint(1, 4), verbose=False)
    agent.messages.append({"role": "user", "content": "start"})
    server.otherwise = lambda request: random_reply(chance, serial)
    for _ in range(chance.randint(1, 4)):
        steps = agent.steps(chance.choice([None, "again"]), reset=False)
        with suppress(AgentError, KeyboardInterrupt), ctrl_c_at(chance.randrange(600)):
            list(islice(steps, chance.randint(1, 12)))
    server.otherwise, prompt = "the end", chance.choice([None, "finally"])
    for _ in range(5):  # Each of up to four waiting calls can interrupt once more.
        with suppress(KeyboardInterrupt):
            assert agent.run(prompt, reset=False) in ("the end", "answer"), seed
            break
    assert agent.messages[-1]["role"] == "assistant", seed
    assert max(Counter(started).values(), default=0) <= 1, seed
    assert not server.refused, seed


def test_no_request_is_refused_and_no_call_runs_twice(server):
    llm = OpenAILLM(max_retries=0)
    for seed in range(int(os.environ.get("SEQUENCES", 500))):
        run_sequence(seed, server, llm)
        server.requests.clear()
