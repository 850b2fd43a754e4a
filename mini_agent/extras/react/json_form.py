"""Plain `react`: the system prompt lists the tools, and each step is one JSON object."""

from ...agent import Json, Message
from .._shared.json_text import dumps, read_json
from .._shared.strict_schema import closed, response_format

ADDS = "each request lists the tools, and asks for a thought and an action in JSON"
FORMAT = """Reply with one JSON object. To use a tool:
{"thought": "...", "action": {"name": "TOOL", "arguments": {...}}}
To give the final answer:
{"thought": "...", "action": {"answer": "..."}}"""
read_step = read_json


def write_step(thought: str, action: Json) -> str:
    return dumps({"thought": thought, "action": action}, separators=(",", ":"))


def write_prompt(system: str, talk: list[Message], tools: Json) -> list[Message]:
    listing = "\n".join(map(dumps, tools.values()))
    rules = {"role": "system", "content": f"{system}\n\nTools:\n{listing}\n\n{FORMAT}".strip()}
    return [rules, *talk]


def options_for(tools: Json) -> Json:
    """Ask the server to allow only a thought, then one tool with its arguments, or an answer."""
    text = {"type": "string"}
    calls = [closed(name={**text, "enum": [n]}, arguments=tools[n]["parameters"]) for n in tools]
    action = {"anyOf": [*calls, closed(answer=text)]}
    step = closed(thought=text | {"maxLength": 300}, action=action)
    return {"response_format": response_format("step", step)}
