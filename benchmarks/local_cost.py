"""The local model's first answer in a new process, and its peak memory afterwards (Linux)."""

import resource
import time
from contextlib import suppress

from mini_agent import BadReply, MiniAgent


def stock(item: str) -> int:
    """Count an item in the warehouse."""
    return 40 + len(item)


start = time.perf_counter()
agent = MiniAgent(
    "You run a warehouse.", "local:HuggingFaceTB/SmolLM3-3B", tools=[stock], verbose=False
)
print(agent.run("How many ladders do we have?"), f"({time.perf_counter() - start:.1f} s)")
for number in range(1, 41):
    with suppress(BadReply):  # It is cut short, to save time.
        agent.llm([{"role": "user", "content": f"{number} and one more is?"}], max_tokens=2)
    if number in (1, 10, 40):
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
        print(f"{peak / 1e9:.2f} GB after {number} more requests")
