"""Carry on when a model or a tool fails.

    agent = MiniAgent(model=fallback("gemini", "groq"), tools=[retry(web_search)])

A conversation is only a list of messages, so any model can pick it up where another stopped.
"""

import time
from typing import Any

from .. import AgentError, Failure, Function, Json, Message, Model, OpenAILLM, Tool
from ..agent import denial, hide_keys, notice, trace, usable_reply
from ._shared.wrapping import around


def fallback(*llms: Model | str) -> Model:
    """Use the first model until it fails, then stay with the next one that works."""
    if not llms:
        raise ValueError("fallback() needs at least one model.")
    models: list[Model] = [llm if callable(llm) else OpenAILLM(llm) for llm in llms]
    current = 0

    def falling_back(messages: list[Message], **options: Any) -> Message:
        nonlocal current
        failures: list[str] = []
        names = [tool["function"]["name"] for tool in options.get("tools") or []]
        for index in [*range(current, len(models)), *range(current)]:
            if failures:
                notice(f"{failures[-1]} Falling back to model {index + 1}.")
            try:
                reply = usable_reply(models[index](messages, **options), [], names)
            except Exception as error:
                failures.append(f"Model {index + 1}: {error}")
            else:
                current = index
                return reply
        raise AgentError(hide_keys(f"Every model failed. {' '.join(failures)}"))

    return falling_back


def retry(tool: Tool | Function, attempts: int = 3, delay: float = 0.5) -> Tool:
    """Repeat a tool that raises or returns a Failure, waiting twice as long each time.

    Use it only on a tool that is safe to run twice. Wrong arguments are not retried.
    Nor is a person's no. Write approve(retry(tool)): the other way round, each attempt asks.
    """
    inner = Tool.of(tool)

    def retrying(arguments: Json) -> Any:
        for attempt in range(attempts - 1):
            try:
                result = inner.invoke(arguments)
                if not isinstance(result, Failure) or result.startswith(denial(False)):
                    return result
            except Exception as error:  # If it keeps failing, the last attempt tells the model why.
                result = repr(error)
            trace("retry", f"{inner.name} -> {result}")
            time.sleep(delay * 2**attempt)
        return inner.invoke(arguments)

    return around(inner, retrying)
