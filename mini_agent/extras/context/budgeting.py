"""Stop a run that has used too many tokens."""

from collections import Counter
from typing import Any

from ...agent import AgentError, Message, Model, current_turn, is_prompt, total_usage
from .fitting import size


def budget(llm: Model, max_tokens: int) -> Model:
    """Wrap a model so that a run stops once it has used `max_tokens`. A new prompt starts at 0."""
    spent: Counter[str] = Counter()  # By prompt, since one agent may run inside another's tool.

    def budgeted(messages: list[Message], **options: Any) -> Message:
        prompt = str(current_turn(messages)[0]["content"])
        if is_prompt(messages[-1]):
            spent[prompt] = 0
        if spent[prompt] >= max_tokens:
            used = f"This run has used {spent[prompt]:,} tokens, and its budget is {max_tokens:,}."
            raise AgentError(f"{used} Raise the budget, or ask for less.")
        reply = llm(messages, **options)
        spent[prompt] += total_usage([reply])["total_tokens"] or size([*messages, reply])
        return reply

    return budgeted
