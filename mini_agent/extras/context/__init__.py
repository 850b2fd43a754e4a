"""Keep a conversation within what a model can read, and a run within what you want to pay.

    agent = MiniAgent(model=budget(trim(OpenAILLM(), max_tokens=8_000), max_tokens=100_000))

Every request carries the whole history, so a long chat costs more with each turn, until it no
longer fits. `trim` shortens the request by leaving the oldest turns out, and `compact` by having
the model summarise them. Either way, `agent.messages` keeps everything.
"""

from .budgeting import budget
from .compacting import compact
from .fitting import size
from .trimming import trim

__all__ = ["budget", "compact", "size", "trim"]
