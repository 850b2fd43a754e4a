"""Ask a person before a tool runs.

    agent = MiniAgent(tools=[calculator, approve(send_email)])

A prompt can only ask a model to be careful. This check is code, and the model cannot skip it.
"""

from collections.abc import Callable
from typing import Any

from ..agent import Function, Json, Tool, ask_permission, denial, scoped
from ._shared.wrapping import around

Confirm = Callable[[str, Json], bool | str]  # (tool name, arguments) -> yes, no, or why not


def approve(tool: Tool | Function, confirm: Confirm | None = None) -> Tool:
    """Wrap a tool so that it runs only if `confirm` returns True. By default, ask the person."""
    inner = Tool.of(tool)
    if inner.always_asks and not confirm:
        return inner

    def guarded(arguments: Json) -> Any:  # These are already validated and converted.
        if confirm:
            verdict = confirm(inner.name, arguments)
            return inner.invoke(arguments) if verdict is True else denial(verdict)
        refusal = ask_permission(inner.name, arguments)
        # If the tool would ask the same question, as web_search may, this yes answers that too.
        return refusal or scoped(approved=(inner.name, arguments)).run(inner.invoke, arguments)

    # Never in parallel, since a notebook can ask for input only from its main thread.
    return around(inner, guarded, parallel=False)
