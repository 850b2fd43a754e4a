"""Tasks solved by the same small model, at temperature 0.

python solve.py ours [tune|report|subset]        MiniAgent's local_model()
python solve.py peers [...]                      other harnesses on the same server
python solve.py ideas [...]                      local_model() with one idea taken out at a time
"""

import json
import subprocess
import sys
from contextlib import nullcontext
from functools import cache, partial
from unittest.mock import patch

from harness import HERE, python_for
from mini_agent.extras.coach import calling, checks, coach, prompts, redrafting
from tasks import score

from mini_agent import MiniAgent
from mini_agent.extras.local import bare_model, local_model, local_server


def attempt(llm, prompt, tools):
    agent = MiniAgent(model=llm, temperature=0, verbose=False, tools=tools)
    return agent.run(prompt), any(message["role"] == "tool" for message in agent.messages)


def remembering_model():
    """Answer a repeated request from memory, so that a variant pays only for what it changes."""
    llm = bare_model()
    ask = cache(lambda request: llm(**json.loads(request)))
    return lambda messages, **options: ask(json.dumps({"messages": messages, **options}))


def without(check):
    return patch.object(checks, "CHECKS", [each for each in checks.CHECKS if each != check])


def first_call_only(now, names, write_calls=calling.write_calls):
    return write_calls(now, names)[:1]


IDEAS = {
    "nothing": nullcontext(),
    **{check.__name__: without(check) for check in checks.CHECKS if check != checks.asked_for},
    "is_guess": patch.object(checks, "is_guess", lambda *_: False),
    "is_no_answer": patch.object(redrafting, "is_no_answer", lambda *_: False),
    "from_the_right_line": patch.object(redrafting, "from_the_right_line", lambda _, draft: draft),
    "spelled_out": patch.object(prompts, "spelled_out", str),
    "several calls at once": patch.object(calling, "write_calls", first_call_only),
    "the worked examples": patch.object(prompts, "EXAMPLES", []),
}

if __name__ == "__main__":
    what, part = [*sys.argv, "report"][1:3]
    if what == "ours":
        score("MiniAgent, local_model()", part, partial(attempt, local_model()))
    elif what == "peers":
        for name in ("openai_agents", "smolagents"):
            command = [python_for(name), HERE / "solve_peer.py", name, part, *local_server()]
            subprocess.run(command, check=True)
    else:
        llm = coach(remembering_model())
        for idea, change in IDEAS.items():
            with change:
                score(f"without {idea}", part, partial(attempt, llm))
