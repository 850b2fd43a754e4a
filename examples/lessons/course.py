"""Gives each lesson its model: a real one, or with `--recorded` a replay of a real run.

In a program of your own, write `default_model()` where a lesson has `lesson_model()`.
To make the recordings again, run the lessons with COURSE_RECORD=1 in the environment.
"""

import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mini_agent import AgentError, Message, Model, notice
from mini_agent.extras import replay
from mini_agent.extras.local import bare_model, default_model, default_name, is_local

RECORDINGS = Path(__file__).with_name("recordings")
LEFT = """
This run has left the recording: a prompt, a tool or a result is not what it was, and a recording
cannot reply to anything new. To see what a model makes of your change, run this again without
--recorded (in the tour, set recorded=False). That needs a key in .env, or the local model, which
`python examples/lessons/prepare.py` fetches. Or go back to what was recorded."""


class LeftRecording(SystemExit):
    """Ends the script. An ordinary error would be counted against the model by `evaluate`."""


def is_live() -> bool:
    return "--recorded" not in sys.argv and not os.environ.get("COURSE_RECORD")


def lesson_model(
    name: str = "", make: Callable[[], Model] = default_model, recorded: bool = False
) -> Model:
    """Return `make()`, or its recording. That is named after the running script, or `name`."""
    path = RECORDINGS / f"{name or Path(sys.argv[0]).stem}.jsonl"
    if is_live() and not recorded:
        return make()
    if os.environ.get("COURSE_RECORD"):
        return replay.recorded(path, make())
    model = json.loads(path.read_bytes().splitlines()[1])["reply"].get("model", "a model")
    notice(f"RECORDED: no model is running. This replays a real run of {model}, from {path.name}.")
    playing = replay.recorded(path)

    def replaying(messages: list[Message], **options: Any) -> Message:
        nonlocal playing
        for _ in range(2):
            try:
                return playing(messages, **options)
            except AgentError:
                playing = replay.recorded(path)  # Rewind: a notebook's cell may be run twice.
        raise LeftRecording(LEFT)

    return replaying


def plain_model() -> Model:
    """Like `default_model`, but the local model comes without its `react` wrapper."""
    name = default_name()
    return bare_model(name.partition(":")[2]) if is_local(name) else default_model()


def lesson_embedding(name: str) -> Callable[[str], list[float]]:
    """Return Memory's embedding model, or its recording, where each vector is a reply."""
    from mini_agent.extras.memory.embedding import embed

    def as_model(messages: list[Message]) -> Message:
        vector = [round(each, 2) for each in embed(messages[0]["content"])]
        return {"content": json.dumps(vector), "model": "all-MiniLM-L6-v2"}

    model = lesson_model(name, lambda: as_model)
    if is_live():
        return embed
    return lambda text: json.loads(model([{"role": "user", "content": text}])["content"])
