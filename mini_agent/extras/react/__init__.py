"""ReAct (reason, then act): tools for a model that has no tool calling of its own.

    agent = MiniAgent(model=react(OpenAILLM("ollama:gemma3")))

Tool calling is only a convention about text, so we can make up our own. The prompt lists the
tools, and the model replies in one of two ways:

    {"thought": "I need 17 * 23.", "action": {"name": "calculator", "arguments": {...}}}
    {"thought": "I have it.", "action": {"answer": "It is 391."}}

This file translates between that and ordinary messages, so the loop never knows. How a step is
spelled is in json_form.py, or with `guided=True` in guided_form.py.
"""

from collections.abc import Iterator
from typing import Any

from ... import AgentError, Function, Json, Message, Model
from ...agent import json_object, pick, total_usage, trace, usual_shape
from .._shared.json_text import dumps
from .._shared.messages import aside
from . import guided_form, json_form

TRIES = 3


def react(llm: Model, guided: bool = False) -> Model:
    """Wrap a model so that it uses tools by writing text in a fixed form."""
    form: Any = guided_form if guided else json_form
    introduced = False

    def reacting(messages: list[Message], tools: Any = None, **options: Any) -> Message:
        nonlocal introduced
        if not tools:
            return llm(list(retell(messages, answer_or_step)), **options)
        introduced = introduced or trace("react", form.ADDS)
        registry = {tool["function"]["name"]: tool["function"] for tool in tools}
        system = "\n".join(each["content"] for each in messages if each["role"] == "system")
        talk = retell([each for each in messages if each["role"] != "system"], form.write_step)
        prompt = form.write_prompt(system, list(talk), registry)
        options = form.options_for(registry) | options
        replies, notes = [], list[tuple[str, str]]()
        for _ in range(TRIES):
            replies.append(reply := llm(prompt, **options))
            text = reply.get("content") or "(empty)"
            try:
                step = as_message(form.read_step(text), registry)
                costs = {"usage": total_usage(replies), "notes": notes}
                return step | pick(reply, "provider", "model", "saw_whole") | costs
            except ValueError as error:  # Its form is wrong: show it that, and ask again.
                problem = str(error)
            notes.append(("react", f"sent back {text:.300}\nbecause: {problem}"))
            trace(*notes[-1])
            complaint = aside(f"Error: {problem}. {form.FORMAT}")
            prompt = [*prompt, {"role": "assistant", "content": text}, complaint]
        raise AgentError(f"No valid reply in {TRIES} tries ({problem}). Try another model.")

    return reacting


def retell(messages: list[Message], write_step: Function) -> Iterator[Message]:
    """Rewrite a conversation for a model that knows nothing of tool messages.

    Each step becomes the model's own text, and each result the user's next line. `write_step`
    spells a thought with its action: {"name": ..., "arguments": {...}} or {"answer": ...}.
    """
    asked = {}  # Each call waits here, by id, to go just before its result.
    for message in messages:
        for call in message.get("tool_calls") or []:
            arguments = json_object(call["function"]["arguments"]) or {}
            action = {"name": call["function"]["name"], "arguments": arguments}
            asked[call["id"]] = write_step(message.get("content") or "", action)
        if message["role"] == "tool":
            yield {"role": "assistant", "content": asked[message["tool_call_id"]]}
            yield aside(f"Result: {message['content']}") | {"result": message}
        elif message["role"] != "assistant":
            yield message
        elif not message.get("tool_calls"):
            step = write_step(message.get("reasoning") or "", {"answer": message["content"]})
            yield {"role": "assistant", "content": step}


def answer_or_step(thought: str, action: Json) -> str:
    """With no tools on offer there is no form to keep to, so an answer stays as it is."""
    return str(action["answer"]) if "answer" in action else json_form.write_step(thought, action)


def as_message(step: Json, tools: Json) -> Message:
    """Turn a step into an ordinary message. The tool will check the arguments, as always."""
    thought = str(step.get("thought") or "")
    match step.get("action"):
        case {"name": str(name), "arguments": dict(arguments), **rest} if not rest.get("answer"):
            if name not in tools:
                raise ValueError(f"there is no tool {name!r}, only {', '.join(tools)}")
            calls = [{"function": {"name": name, "arguments": dumps(arguments)}}]
            return usual_shape({"content": thought or None, "tool_calls": calls})
        case {"answer": answer, **rest} if answer not in (None, "") and not rest.get("name"):
            content = answer if isinstance(answer, str) else dumps(answer)
            return {"role": "assistant", "content": content, "reasoning": thought}
    raise ValueError('"action" must hold either "name" and "arguments", or "answer"')
