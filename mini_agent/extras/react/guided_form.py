"""`react(llm, guided=True)`: a simpler form, and worked examples, for a model that is very small.

    Thought: I need 17 * 23.                        Thought: I have it.
    Action: calculator {"expression": "17 * 23"}    Action: reply
                                                    17 times 23 is 391.

Three things help such a model, and none of them decides anything for it:

1. It copies what it is shown. So examples.txt comes first, with each kind of step in it. An agent
   that has a workspace's tools gets coding.txt instead.
2. Speaking to the user is an action like any tool. A model that has thought "I should ask first",
   and may then name only a tool, will call one.
3. It loses the thread after a result, so each result is followed by the request again.
"""

import os
import re
from pathlib import Path

from ...agent import BUILT_INS, SYSTEM_PROMPT, Json, Message, has_failed, is_prompt
from .._shared.json_text import dumps, read_json
from .._shared.signature import signature

ADDS = "each request starts with worked examples, and repeats your prompt after a result"
FORMAT = """Write a thought, then either a tool and its JSON, or reply and your words:
Thought: ...
Action: TOOL {"argument": ...}"""
STEP = re.compile(r"(?:Thought:)?(.*?)^Action: *([\w-]+)(.*)", re.DOTALL | re.MULTILINE)
SPEAKER = re.compile(r"^(system|user|assistant): ", re.MULTILINE)  # Starts each example message.

GRAMMAR = Path(__file__).with_name("step.gbnf").read_text(encoding="utf-8")


def examples_in(name: str) -> list[Message]:
    text = Path(__file__).with_name(name).read_text(encoding="utf-8")
    parts = SPEAKER.split(text.replace("python3", "python") if os.name == "nt" else text)
    pairs = zip(parts[1::2], parts[2::2], strict=True)
    return [{"role": role, "content": text.strip(), "example": True} for role, text in pairs]


def write_step(thought: str, action: Json) -> str:
    if "answer" in action:
        return f"Thought: {thought}\nAction: reply\n{action['answer']}"
    return f"Thought: {thought}\nAction: {action['name']} {dumps(action['arguments'])}"


def read_step(text: str) -> Json:
    """Undo `write_step`."""
    if not (step := STEP.match(text.strip())):
        raise ValueError('there is no line that starts with "Action:"')
    thought, name, rest = step.groups()
    if name == "reply" and not rest.startswith(" {"):  # With arguments, it is a tool of that name.
        return {"thought": thought.strip(), "action": {"answer": rest.lstrip(":").strip()}}
    line = rest.partition("\nResult:")[0].strip()  # With no grammar, it may go on to invent one.
    action = {"name": name, "arguments": read_json(line or "{}")}
    return {"thought": thought.strip(), "action": action}


def write_prompt(system: str, talk: list[Message], tools: Json) -> list[Message]:
    """The examples come first and never change, so a server has to read them only once."""
    lines: list[Message] = []
    for message in talk:
        text = message["content"]
        if is_prompt(message) or not lines:
            request, so_far = both_ends(str(text)), set()
        elif "result" in message:
            if has_failed(message["result"]):
                text = f"Failed: {text.removeprefix('Result: ')}"
            outcome = lines[-1]["content"].partition("\nAction:")[2], text
            text += "\nYou have made that very call before, with this result." * (outcome in so_far)
            so_far.add(outcome)
            text += f"\n\n(Request: {request})"
        lines.append(message | {"content": text})
    # Your own tools go first. After the ready-made three, a small model overlooks them.
    names = sorted(tools, key=lambda name: name in [each.__name__ for each in BUILT_INS])
    listing = "\n".join(signature(tools[name]) for name in names)
    instructions = f"Instructions: {system}\n\n" if system not in (SYSTEM_PROMPT, "") else ""
    opening = f"New conversation. Tools:\n{listing}\n\n{instructions}"
    lines[0]["content"] = opening + lines[0]["content"]
    return examples_in("coding.txt" if "edit_file" in tools else "examples.txt") + lines


def both_ends(text: str) -> str:
    """Shorten a long prompt. What is asked stands before or after a pasted text, not inside it."""
    return text if len(text) <= 400 else f"{text[:200]} [...] {text[-200:]}"


def options_for(tools: Json) -> Json:
    """A grammar lets the model write only this form. A server that has none goes without.

    For `add(a, b=1)` it allows `add {"a": value}`, with any of its other arguments after that.
    """
    calls = []
    for name, tool in tools.items():
        schema = tool["parameters"]
        pairs = {key: f'{dumps(dumps(key))} ": " value' for key in schema.get("properties", {})}
        needed = [pairs[key] for key in pairs if key in schema.get("required", [])]
        allowed = ["pair"] if schema.get("additionalProperties") else list(pairs.values())
        pair = f"({' | '.join(allowed)})"
        inside = ' ", " '.join(needed or [f"{pair}?"]) + f' (", " {pair})*' if allowed else ""
        calls.append(f'"{name} {{" {inside} "}}"')
    return {"grammar": f"{GRAMMAR}call ::= {' | '.join(calls)}\n", "temperature": 0}
