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
from .._shared.messages import Log, aside
from .._shared.schema import closed, compact, dumps, read_json, response_format
from .guide import Guide

TRIES = 3
FORMAT = """Reply with one JSON object. To use a tool:
{"thought": "...", "action": {"name": "TOOL", "arguments": {...}}}
To give the final answer:
{"thought": "...", "action": {"answer": "..."}}"""


def react(llm: Model, guided: bool = False) -> Model:
    """Wrap a model so that it uses tools through JSON replies."""
    verdicts: dict[str, str] = {}  # The guide's questions are asked only once each.

    def reacting(messages: list[Message], **options: Any) -> Message:
        tools = {
            tool["function"]["name"]: tool["function"] for tool in options.pop("tools", 0) or []
        }
        if not tools:
            return llm(list(retell(messages)), **options)
        log = Log("react", llm)  # Asks `llm`, adds up the tokens, and writes to the trace.
        system = "\n".join(each["content"] for each in messages if each["role"] == "system")
        history = list(retell([each for each in messages if each["role"] != "system"], True))
        if guide := guided and Guide(log, messages, tools, verdicts):
            prompt, options = guide.prompt(system, history), {"temperature": 0} | options
        else:
            listing = "\n".join(map(dumps, tools.values()))
            rules = f"{system}\n\nTools:\n{listing}\n\n{FORMAT}".strip()
            prompt = [{"role": "system", "content": rules}, *history]
        for _ in range(TRIES + guided):
            form = response_format("step", step_schema(tools), may_omit=guided)
            reply = log.ask(prompt, **options | {"response_format": form})
            try:
                step = read_step(reply.get("content"), tools)
            except ValueError as error:
                problem = str(error)
                invalid = {"role": "assistant", "content": reply.get("content") or "(empty)"}
                prompt = [*prompt, invalid, aside(f"Error: {problem}. {FORMAT}")]
            else:
                if not (guide and (problem := guide.objection(step))):
                    return step | pick(reply, "provider", "model") | log.totals()
                # A small model sticks to a reply that it is shown, so it gets only the reason.
                prompt = [*prompt[:-1], aside(f"{prompt[-1]['content']}\n\nNote: {problem}")]
            log.note(f"sent back {reply.get('content')!s:.300}\nbecause: {problem}")
        raise AgentError(
            f"No valid reply in {TRIES + guided} tries ({problem}). Try another model."
        )

    return reacting


def step_schema(tools: Json) -> Json:
    """One branch for each tool, so that a name can only come with its own arguments."""
    text = {"type": "string"}
    calls = [closed(name={**text, "enum": [n]}, arguments=tools[n]["parameters"]) for n in tools]
    return closed(thought=text, action={"anyOf": [*calls, closed(answer=text)]})


def retell(messages: list[Message], as_json: bool = False) -> Iterator[Message]:
    """Rewrite the history with no tool messages in it: a result becomes the user's next line."""
    asked: dict[str, Message] = {}  # Call id: the JSON reply that stands for that call.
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
        case {"name": str(name), "arguments": dict(arguments), **rest} if not rest.get("answer"):
            if name not in tools:
                raise ValueError(f"there is no tool {name!r}, only {', '.join(tools)}")
            calls = [{"function": {"name": name, "arguments": dumps(arguments)}}]
            return tidy({"role": "assistant", "content": thought or None, "tool_calls": calls}, [])
        case {"answer": answer, **rest} if answer not in (None, "") and not rest.get("name"):
            content = answer if isinstance(answer, str) else dumps(answer)
            return {"role": "assistant", "content": content, "reasoning": thought}
    raise ValueError('"action" must hold either "name" and "arguments", or "answer"')
