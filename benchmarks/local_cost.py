"""The local model's start-up time, and its peak memory over 100 different requests (Linux)."""

import resource
import time

from mini_agent.extras.local import local_model

start = time.perf_counter()
llm = local_model()
print(f"ready in {time.perf_counter() - start:.1f} s")
for number in range(1, 101):
    llm([{"role": "user", "content": f"{number} and one more is? Reply with the number only."}])
    if number in (1, 10, 50, 100):
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
        print(f"{peak / 1e9:.2f} GB after {number} requests")
