"""Get an answer as a Python object instead of prose.

class Total(BaseModel):
    dollars: float

ask(agent, "What do 17 tickets at $23 cost?", Total)  # Total(dollars=391.0)
"""

from functools import partial
from typing import Any, TypeVar
from unittest.mock import patch

from pydantic import BaseModel

from ..agent import AgentError, Json, MiniAgent, as_intended, explain, inline, one_thread_at_a_time
from ._shared.json_text import dumps, read_json
from ._shared.strict_schema import response_format

__all__ = ["ask", "read_json"]

Answer = TypeVar("Answer", bound=BaseModel)
TRIES = 3


def ask(agent: MiniAgent, prompt: str, model: type[Answer], reset: bool = True) -> Answer:
    """Let the agent work as usual, then have it fill in `model`, until that validates."""
    schema = model.model_json_schema()
    request = f"Give the answer as one JSON object that fits this schema: {dumps(schema)}"
    in_form = partial(agent.llm, response_format=response_format("answer", schema))
    with one_thread_at_a_time(agent):
        for attempt in range(TRIES):
            # A reply forced into the schema cannot call a tool, so the work comes first.
            tools = {} if attempt else agent.tools
            with patch.multiple(agent, llm=agent.llm if tools else in_form, tools=tools):
                text = agent.run(f"{prompt}\n\n{request}", reset and not attempt)
            try:
                return model.model_validate_json(dumps(read_fields(text, inline(schema))))
            except ValueError as error:
                problem = explain(error)
                prompt = f"That is not valid: {problem}."
    raise AgentError(f"No valid {model.__name__} in {TRIES} tries ({problem}). Try another model.")


def read_fields(text: str, schema: Json) -> Any:
    """Return the reply's values. If all fields are optional, any object would validate."""
    values, fields = read_json(text), schema.get("properties", {})
    meant_empty = not values and text.strip().strip("`").removeprefix("json").strip() == "{}"
    if fields and values.keys().isdisjoint(fields) and not meant_empty:
        raise ValueError(f"the object itself must have the fields {', '.join(fields)}")
    return as_intended(values, schema)
