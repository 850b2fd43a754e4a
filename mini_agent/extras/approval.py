"""Ask a person before a tool runs.

    agent = MiniAgent(tools=[calculator, approve(send_email)])

A prompt can only ask a model to be careful. This check is code, and the model cannot skip it.
"""

import threading
from collections.abc import Callable
from typing import Any

from ..agent import Function, Json, Tool, ask_user, denial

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
        return denial(verdict)

    wrapped = inner.around(guarded)
    wrapped.parallel = False  # A notebook can ask for input only from its main thread.
    return wrapped
