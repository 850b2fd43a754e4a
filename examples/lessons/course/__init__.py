"""The course's plumbing. It gives each lesson its model: a real one, or with --recorded a replay.

In a program of your own, write `default_model()` where a lesson has `lesson_model()`.
"""

import json
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mini_agent import AgentError, Message, Model, notice
from mini_agent.extras import replay
from mini_agent.extras.local import bare_model, default_model, default_name, is_local

FOLDER = Path(__file__).parent
LEFT = """
This run has left the recording: a prompt, a tool or a result is not what it was, and a recording
cannot reply to anything new. To see what a model makes of your change, run this again without
--recorded (in the tour, set recorded=False). That needs a key in .env, or the local model, which
`python examples/lessons/prepare.py` fetches. Or go back to what was recorded."""
NO_REASON = "RECORDED: no model can read your reason. What follows was its reply to a plain no."
ENDS_HERE = "(Not the model's words: the recording has no reply to that no, so the run ends here.)"
REASON = re.compile(r"(?s)\A(Denied: .*?) The reason: .*")
# What differs from one machine to the next is left out of a recording, and out of the comparison.
COMMAND_OUTPUT = re.compile(r"(?s).*(\[exit status \d+\])\Z")  # Only the status stays.
SYSTEM_NAMES = re.compile(r"(?<=Run a )(bash|sh|cmd)(?= command)|(?<=`python)3(?= FILE`)")


class LeftRecording(SystemExit):
    """Ends the script. An ordinary error would be counted against the model by `evaluate`."""


def is_live() -> bool:
    return "--recorded" not in sys.argv and not os.environ.get("COURSE_RECORD")


def lesson_model(
    name: str = "", make: Callable[[], Model] = default_model, recorded: bool = False
) -> Model:
    """Return `make()`, or its recording. That is named after the running script, or `name`."""
    path = FOLDER / "recordings" / f"{name or Path(sys.argv[0]).stem}.jsonl"
    if is_live() and not recorded:
        return make()
    return recording(path, make()) if os.environ.get("COURSE_RECORD") else replaying(path)


def recording(path: Path, llm: Model) -> Model:
    replies: list[Message] = []
    record = replay.recorded(path, lambda messages, **options: replies.pop())

    def recorder(messages: list[Message], **options: Any) -> Message:
        replies.append(llm(messages, **options))
        return record(**portable(messages, options))

    return recorder


def replaying(path: Path) -> Model:
    model = json.loads(path.read_bytes().splitlines()[1])["reply"].get("model", "a model")
    notice(f"RECORDED: no model is running. This replays a real run of {model}, from {path.name}.")
    playing = replay.recorded(path)

    def replayer(messages: list[Message], **options: Any) -> Message:
        nonlocal playing
        for _ in range(2):
            try:
                reply = playing(**portable(messages, options))
            except AgentError:
                playing = replay.recorded(path)  # Rewind: a notebook's cell may be run twice.
                continue
            if REASON.match(str(messages[-1]["content"])):
                notice(NO_REASON)
            return reply
        if any(str(message["content"]).startswith("Denied: ") for message in messages):
            return {"role": "assistant", "content": ENDS_HERE}
        raise LeftRecording(LEFT)

    return replayer


def portable(messages: list[Message], options: dict[str, Any]) -> Any:
    request = json.loads(SYSTEM_NAMES.sub("", json.dumps({"messages": messages, **options})))
    for result in (message for message in request["messages"] if message["role"] == "tool"):
        for pattern in (REASON, COMMAND_OUTPUT):
            found = pattern.match(result["content"])
            result["content"] = found[1] if found else result["content"]
    return request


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
