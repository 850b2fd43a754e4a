"""Wrap a tool, as approval, retries and tracing do."""

import copy

from ... import Function, Tool


def around(tool: Tool, wrapper: Function, **changes: object) -> Tool:
    """Return a tool that looks the same to the model, but runs `wrapper(arguments)`.

    `changes` are any other attributes in which it differs, such as `parallel=False`.
    """
    wrapped = copy.copy(tool)
    vars(wrapped).update(changes, func=lambda **arguments: wrapper(arguments))
    return wrapped
