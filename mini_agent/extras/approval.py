"""Ask a person before a tool runs.

    agent = MiniAgent(tools=[calculator, approve(send_email)])

A prompt can only ask a model to be careful. This check is code, and the model cannot skip it.
"""

import threading
from collections.abc import Callable
from typing import Any

import pydantic_core

from ..agent import Function, Json, Tool, printable

Confirm = Callable[[str, Json], bool | str]  # (tool name, arguments) -> yes, no, or why not
ONE_AT_A_TIME = threading.RLock()


def approve(tool: Tool | Function, confirm: Confirm | None = None) -> Tool:
    """Wrap a tool so that it runs only if `confirm` returns True. By default, ask the user."""
    inner = Tool.of(tool)

    def guarded(arguments: Json) -> Any:  # These are already validated and converted.
        with ONE_AT_A_TIME:
            verdict = (confirm or ask_user)(inner.name, arguments)
        if verdict is True:
            return inner.invoke(arguments)
        reason = f" The reason: {verdict}" if verdict and isinstance(verdict, str) else ""
        return f"Denied: the user did not allow this call, so it did not run.{reason}"

    wrapped = inner.around(guarded)
    wrapped.parallel = False  # A notebook can ask for input only from its main thread.
    return wrapped


def ask_user(name: str, arguments: Json) -> bool | str:
    """Ask in the terminal or the notebook. Anything but a yes is a no."""
    shown = pydantic_core.to_json(arguments, fallback=str).decode()
    print(printable(f"The agent wants to run {name} {shown}"), flush=True)
    try:
        answer = input("Allow it? [y]es, [n]o, or type why not: ").strip()
    except (EOFError, OSError, RuntimeError, ValueError):  # No terminal, or a notebook in batch.
        return "nobody was there to approve it."
    if answer.lower() in ("y", "yes", "n", "no", ""):
        return answer.lower().startswith("y")
    return answer
