"""Single tool calls with tools we did not write: Berkeley Function Calling Leaderboard cases.

python bfcl.py MODEL CASES.jsonl
"""

import json
import re
import sys
from collections import Counter
from pathlib import Path

from mini_agent import MiniAgent, Tool
from mini_agent.extras.evals import Case, evaluate
from mini_agent.extras.local import default_model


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


def first_reply_only(llm):
    """Make a model whose answer is the calls in the real model's first reply, as JSON."""

    def model(messages, **options):
        reply = llm(messages, **options)
        calls = [call["function"] for call in reply.pop("tool_calls", [])]
        return reply | {
            "content": json.dumps([[each["name"], each["arguments"]] for each in calls])
        }

    return model


def as_case(row):
    def check(answer, agent):
        match json.loads(answer), row["expected"]:
            case [[name, arguments]], {"name": wanted, "arguments": allowed}:
                return name == wanted and matches(json.loads(arguments), allowed)
            case calls, expected:
                return not calls and not expected

    def setup(agent):
        for tool in row["tools"]:
            agent.add_tool(Tool(**tool, func=dict))

    return Case(row["prompt"], check, setup)


if __name__ == "__main__":
    rows = [json.loads(line) for line in Path(sys.argv[2]).read_bytes().splitlines()]
    model = first_reply_only(default_model(sys.argv[1]))
    report = evaluate(lambda: MiniAgent(model=model, tools=[]), map(as_case, rows))
    right = Counter()
    for row, outcome in zip(rows, report.outcomes, strict=True):
        right[row["id"].rpartition("_")[0]] += not outcome.problem
    print(report, dict(right), sep="\n")
