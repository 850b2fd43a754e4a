"""Single tool calls with tools we did not write: Berkeley Function Calling Leaderboard cases.

python bfcl.py CASES.jsonl
"""

import json
import re
import sys
import time
from collections import Counter
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

from mini_agent.extras.coach import calling, coach
from solve import remembering_model

from mini_agent import AgentError, MiniAgent, Tool


def matches(value, allowed):
    """BFCL's rule: one of the listed values; strings without case, spaces or ,./-_*^."""
    if isinstance(value, dict) and isinstance(allowed, dict):
        wanted = {key: each if isinstance(each, list) else [each] for key, each in allowed.items()}
        return all(key in value or "" in each for key, each in wanted.items()) and all(
            any(matches(item, each) for each in wanted.get(key, [])) for key, item in value.items()
        )
    if isinstance(value, list) and isinstance(allowed, list):
        return len(value) == len(allowed) and all(map(matches, value, allowed))
    if isinstance(value, str) and isinstance(allowed, str):
        value, allowed = (re.sub(r"[ ,./\-_*^]", "", text.lower()) for text in (value, allowed))
    return value == allowed


def attempt(case, llm):
    """Return whether the first reply is right, and the reply."""
    tools = [Tool(**tool, func=dict) for tool in case["tools"]]
    agent = MiniAgent(model=llm, temperature=0, tools=tools, verbose=False)
    try:
        reply = next(agent.steps(case["prompt"]))
    except AgentError as error:
        return False, {"content": str(error)}
    calls, expected = [call["function"] for call in reply.get("tool_calls", [])], case["expected"]
    if not expected or len(calls) != 1:
        return not expected and not calls, reply
    arguments = json.loads(calls[0]["arguments"])
    return calls[0]["name"] == expected["name"] and matches(arguments, expected["arguments"]), reply


if __name__ == "__main__":
    cases = [json.loads(line) for line in Path(sys.argv[1]).read_bytes().splitlines()]
    llm = coach(remembering_model())
    for label, change in {
        "local_model()": nullcontext(),
        "without the argument check": patch.object(calling, "checked", lambda *given: given[-1]),
        "without the check for reluctance": patch.object(calling, "reluctance", lambda _: 0),
    }.items():
        start, right = time.perf_counter(), Counter()
        with change:
            for number, case in enumerate(cases):
                ok, reply = attempt(case, llm)
                right.update([case["id"].rpartition("_")[0], ("tune", "report")[number % 2]] * ok)
                print("right" if ok else f"WRONG {reply}", case["id"], file=sys.stderr)
        total, seconds = right["tune"] + right["report"], time.perf_counter() - start
        print(
            f"| {label} | {total} of {len(cases)} | {dict(right)} | {seconds:.0f} s |", flush=True
        )
