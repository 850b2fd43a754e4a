"""Tasks solved by the same small model, at temperature 0.

python solve.py ours [tune|report|subset|all]    MiniAgent's local_model()
python solve.py peers [...]                      other harnesses on the same server
python solve.py ideas [...]                      local_model() with one idea taken out at a time
"""

import json
import subprocess
import sys
from functools import cache, partial
from unittest.mock import patch

from harness import HERE, python_for
from tasks import HALVES, score

from mini_agent import MiniAgent
from mini_agent.extras.coach import checks, coach, prompts
from mini_agent.extras.local import bare_model, local_model, local_server
from mini_agent.extras.react import react


def attempt(llm, prompt, tools):
    agent = MiniAgent(model=llm, temperature=0, verbose=False, tools=tools)
    return agent.run(prompt), any(message["role"] == "tool" for message in agent.messages)


def remembering_model():
    """Answer a repeated request from memory, so that a variant pays only for what it changes."""
    llm = bare_model()
    ask = cache(lambda request: llm(**json.loads(request)))
    return lambda messages, **options: ask(json.dumps({"messages": messages, **options}))


if __name__ == "__main__":
    what, half = [*sys.argv, "report"][1:3]
    if what == "ours":
        score("MiniAgent, local_model()", HALVES[half], partial(attempt, local_model()))
    elif what == "peers":
        score("MiniAgent, plain react", HALVES[half], partial(attempt, react(bare_model())))
        for name in ("openai_agents", "smolagents"):
            command = [python_for(name), HERE / "solve_peer.py", name, half, *local_server()]
            subprocess.run(command, check=True)
    else:
        run = partial(
            score, tasks=HALVES[half], attempt=partial(attempt, coach(remembering_model()))
        )
        run("everything")
        for check in checks.CHECKS:
            if check is checks.asked_for:  # Not an idea: it reads the call.
                continue
            with patch.object(checks, "CHECKS", [each for each in checks.CHECKS if each != check]):
                run(f"without {check.__name__}")
        with patch.object(checks, "is_no_answer", lambda *_: False):
            run("without is_no_answer")
        with patch.object(prompts, "EXAMPLES", []):
            run("without the worked examples")
