"""Get a machine ready for the course: check it, fetch the two models, and time one question.

Run it the day before a class. It is safe to run again, and goes on after an interruption.
"""

import argparse
import importlib.util
import os
import shutil
import sys
import time
from pathlib import Path

from mini_agent import AgentError, MiniAgent, calculator
from mini_agent.extras.command import run_command
from mini_agent.extras.local import cache_folder

MODULES = "xllamacpp gguf sqlite_vec apsw mcp pydantic_monty opentelemetry jupyterlab"
DISK_GB, MEMORY_GB, SLOW_SECONDS = 10, 5, 30
INSTEAD = "You can still follow everything by adding --recorded, or with a key in .env."


def check_machine() -> None:
    if missing := [name for name in MODULES.split() if not importlib.util.find_spec(name)]:
        raise AgentError(f'{", ".join(missing)}: not installed. Run: pip install -e ".[course]"')
    print("ok  packages")
    if hasattr(os, "sysconf"):  # Windows has none.
        memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 1e9
        if memory < MEMORY_GB:
            raise AgentError(f"It needs {MEMORY_GB} GB of memory, not {memory:.1f}. {INSTEAD}")
        print(f"ok  memory: {memory:.0f} GB")
    folder = cache_folder()
    free = shutil.disk_usage(next(filter(Path.exists, [folder, *folder.parents]))).free / 1e9
    if free < DISK_GB and not list(folder.glob("*.gguf")):
        raise AgentError(f"The download needs {DISK_GB} GB in {folder}, not {free:.1f}. {INSTEAD}")
    print(f"ok  disk: {free:.0f} GB free")


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    check_machine()
    from mini_agent.extras.memory.embedding import embed

    if importlib.util.find_spec("onnxruntime"):
        print(f"ok  embedding model: {len(embed('Hello'))} numbers for a text")
    else:
        print("no  embedding model: this Python has no onnxruntime. Run lesson 7 with --recorded.")
    agent = MiniAgent(model="local", tools=[calculator], verbose=False)
    agent.run("Hello.")  # Any worked examples are read now, and that reading is saved to disk.
    start = time.perf_counter()
    answer = agent.run("What is 17 * 23?")
    seconds = time.perf_counter() - start
    print(f"ok  local model: {answer!r} in {seconds:.0f} s")
    print(f"That is slow. {INSTEAD}" if seconds > SLOW_SECONDS else "This machine is ready.")
    print("docs/workshop.md says how to share the models with a class, from one copy.")


if __name__ == "__main__":
    sys.exit(run_command(main))
