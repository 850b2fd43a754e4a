"""Get an answer as a Python object instead of prose.

class Total(BaseModel):
    dollars: float

ask(agent, "What do 17 tickets at $23 cost?", Total)  # Total(dollars=391.0)
"""

from functools import partial
from typing import TypeVar

from pydantic import BaseModel

from ..agent import AgentError, MiniAgent, explain
from .schema import dumps, inline, read_json, response_format, without_nulls

Answer = TypeVar("Answer", bound=BaseModel)
TRIES = 3


def ask(agent: MiniAgent, prompt: str, model: type[Answer], reset: bool = True) -> Answer:
    """Let the agent work as usual, then have it fill in `model`, until that validates."""
    schema = model.model_json_schema()
    request = f"Give the answer as one JSON object that fits this schema: {dumps(schema)}"
    constrained = partial(agent.llm, response_format=response_format("answer", schema))
    llm, tools = agent.llm, agent.tools
    try:
        for attempt in range(TRIES):
            # A reply that is forced into the schema cannot call a tool, so the work comes first.
            if attempt or not tools:
                agent.llm, agent.tools = constrained, {}
            text = agent.run(f"{prompt}\n\n{request}", reset and not attempt)
            try:
                values = without_nulls(read_json(text), inline(schema))
                return model.model_validate_json(dumps(values))
            except ValueError as error:
                problem = explain(error)
                prompt = f"That is not valid: {problem}."
    finally:
        agent.llm, agent.tools = llm, tools
    raise AgentError(f"No valid {model.__name__} in {TRIES} tries ({problem}). Try another model.")
