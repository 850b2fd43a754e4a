"""Tasks solved by the same small model, at temperature 0.

python solve.py ours [report|subset|tune]        local_model(); for a true time, delete .replies/
python solve.py native [...]                     the same loop and weights, with native calls
python solve.py peers [...]                      other frameworks on the same server
python solve.py ideas [...]                      local_model() without one idea at a time
"""

import hashlib
import json
import os
import subprocess
import sys
from contextlib import nullcontext
from functools import partial
from unittest.mock import patch

from harness import HERE, python_for
from tasks import score

from mini_agent.extras.local import bare_model
from mini_agent.extras.react import guide, react


def remembering_model():
    """Keep replies in .replies/, so that a variant pays only for the requests that it changes."""

    def llm(messages, **options):
        request = [[(each["role"], each["content"]) for each in messages], options]
        name = hashlib.md5(json.dumps(request, sort_keys=True).encode()).hexdigest()
        if not (path := HERE / ".replies" / name).exists():
            path.parent.mkdir(exist_ok=True)
            path.write_text(json.dumps(bare_model()(messages, **options)))
        return json.loads(path.read_text())

    return llm


def without(words):
    """Drop the objection that holds these words."""
    original = guide.Guide.doubt

    def milder(*arguments):
        return "" if words in (doubt := original(*arguments)) else doubt

    return patch.object(guide.Guide, "doubt", milder)


def never(method):
    return patch.object(guide.Guide, method, lambda *_: "")


IDEAS = {
    "nothing": nullcontext(),
    "the refusal of unasked changes": never("unasked"),
    "the refusal to go round in circles": never("useless"),
    "the question about the bug": never("diagnosis"),
    "the doubt of a guessed argument": without("guess"),
    "the doubt of a tool on plain talk": without("yourself"),
    "the reminder of the language": without("Answer in"),
}

if __name__ == "__main__":
    what, part = [*sys.argv, "report"][1:3]
    if what == "ours":
        model = react(remembering_model(), guided=True)  # local_model(), but it keeps its replies.
        print(score("local_model()", part, lambda agent: model))
    elif what == "native":
        model = partial(bare_model(), max_tokens=256)
        print(score("native calls", part, lambda agent: model))
    elif what == "peers":
        server = bare_model()
        env = os.environ | {"URL": server.url, "KEY": server.key, "PYTHONPATH": str(HERE.parent)}
        for name in ("openai_agents", "smolagents"):
            command = [python_for(name), HERE / "solve_peer.py", name, part]
            subprocess.run(command, env=env, check=True)
    else:
        model = react(remembering_model(), guided=True)
        for idea, change in IDEAS.items():
            with change:
                score(f"without {idea}", part, lambda agent: model)
