"""Give an agent another model and other tools, for the length of a `with` block."""

from collections.abc import Iterator
from contextlib import contextmanager

from ...agent import MiniAgent, Model, Tool, one_thread_at_a_time


@contextmanager
def standing_in(agent: MiniAgent, llm: Model, tools: dict[str, Tool]) -> Iterator[None]:
    with one_thread_at_a_time(agent):
        own = agent.llm, agent.tools
        try:
            agent.llm, agent.tools = llm, tools
            yield
        finally:
            agent.llm, agent.tools = own
