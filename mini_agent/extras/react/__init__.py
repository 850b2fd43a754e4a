"""ReAct (reason, then act): tools for a model that has no tool calling of its own.

    agent = MiniAgent(model=react(OpenAILLM("ollama:gemma3")))

Tool calling is only a convention about text, so we can make up our own. The prompt lists the
tools, and the model replies in one of two forms:

    {"thought": "I need 17 * 23.", "action": {"name": "calculator", "arguments": {...}}}
    {"thought": "I have it.", "action": {"answer": "It is 391."}}

This file translates between that and ordinary messages, so the loop never knows.
`react(llm, guided=True)` adds the help that a weak model needs, which is in guide.py.
"""

from collections.abc import Iterator
from typing import Any

from ...agent import AgentError, Json, Message, Model, json_object, pick, tidy
from .._shared.messages import Log, aside, with_note
from .._shared.schema import closed, compact, dumps, read_json, response_format
from .guide import Guide

FORMAT = """Reply with one JSON object. To use a tool:
{"thought": "...", "action": {"name": "TOOL", "arguments": {...}}}
To give the final answer:
{"thought": "...", "action": {"answer": "..."}}"""


def react(llm: Model, guided: bool = False) -> Model:
    """Wrap a model so that it uses tools through JSON replies."""
    verdicts: Json = {}  # The guide's questions are asked only once each.

    def reacting(messages: list[Message], tools: Any = None, **options: Any) -> Message:
        if not tools:
            return llm(list(retell(messages)), **options)
        registry = {tool["function"]["name"]: tool["function"] for tool in tools}
        log = Log("react", llm)  # Asks `llm`, adds up the tokens, and writes to the trace.
        guide = Guide(log, messages, registry, verdicts) if guided else None
        system = "\n".join(each["content"] for each in messages if each["role"] == "system")
        history = list(retell([m for m in messages if m["role"] != "system"], as_json=True))
        if guide:
            options.setdefault("temperature", 0)
        prompt = guide.prompt(system, history) if guide else [rules(system, registry), *history]
        tries = 6 if guide else 3
        for _ in range(tries):
            # Ask the server to allow only JSON of this shape. Some ignore that, so we check too.
            registry = guide.tools if guide else registry
            options["response_format"] = response_format("step", step_schema(registry), guided)
            reply = log.ask(prompt, **options)
            try:
                step = read_step(reply.get("content"), registry)
            except ValueError as error:  # The form is wrong: show it, and ask again.
                problem = str(error)
                invalid = {"role": "assistant", "content": reply.get("content") or "(empty)"}
                prompt = [*prompt, invalid, aside(f"Error: {problem}. {FORMAT}")]
            else:
                problem = guide.objection(step) if guide else ""
                if not problem:
                    return step | pick(reply, "provider", "model") | log.totals()
                # A small model sticks to a reply that it is shown, so it gets only the reason.
                prompt = with_note(prompt, problem)
            log.note(f"sent back {reply.get('content')!s:.300}\nbecause: {problem}")
        raise AgentError(f"No valid reply in {tries} tries ({problem}). Try another model.")

    return reacting


def rules(system: str, registry: Json) -> Message:
    listing = "\n".join(map(dumps, registry.values()))
    return {"role": "system", "content": f"{system}\n\nTools:\n{listing}\n\n{FORMAT}".strip()}


def step_schema(tools: Json) -> Json:
    """Describe a valid reply: a thought, then one tool's name with its arguments, or an answer."""
    text = {"type": "string"}
    calls = [closed(name={**text, "enum": [n]}, arguments=tools[n]["parameters"]) for n in tools]
    return closed(
        thought=text | {"maxLength": 300}, action={"anyOf": [*calls, closed(answer=text)]}
    )


def retell(messages: list[Message], as_json: bool = False) -> Iterator[Message]:
    """Rewrite the history with no tool messages in it: a result becomes the user's next line."""
    asked: dict[str, Message] = {}  # Each call waits here, by id, to go just before its result.
    for message in messages:
        if message.get("tool_calls"):
            for call in message["tool_calls"]:
                arguments = json_object(call["function"]["arguments"]) or {}
                action = {"name": call["function"]["name"], "arguments": arguments}
                asked[call["id"]] = step_message(message.get("content"), action)
        elif message["role"] == "tool":
            yield asked[message["tool_call_id"]]
            yield aside(f"Result: {message['content']}")
        elif message["role"] == "assistant" and as_json:
            yield step_message(message.get("reasoning"), {"answer": message["content"]})
        else:
            yield message


def step_message(thought: str | None, action: Json) -> Message:
    return {"role": "assistant", "content": compact({"thought": thought or "", "action": action})}


def read_step(text: str | None, tools: Json) -> Message:
    """Turn a reply into an ordinary message. The tool will check the arguments, as always."""
    step = read_json(text)
    thought = str(step.get("thought") or "")
    match step.get("action"):
        # {"name": "calculator", "arguments": {"expression": "17 * 23"}}
        case {"name": str(name), "arguments": dict(arguments), **rest} if not rest.get("answer"):
            if name not in tools:
                raise ValueError(f"there is no tool {name!r}, only {', '.join(tools)}")
            calls = [{"function": {"name": name, "arguments": dumps(arguments)}}]
            return tidy({"role": "assistant", "content": thought or None, "tool_calls": calls}, [])
        # {"answer": "It is 391."}
        case {"answer": answer, **rest} if answer not in (None, "") and not rest.get("name"):
            content = answer if isinstance(answer, str) else dumps(answer)
            return {"role": "assistant", "content": content, "reasoning": thought}
    raise ValueError('"action" must hold either "name" and "arguments", or "answer"')
