"""Wrap a tool, as approval, retries and tracing do."""

import copy

from ... import Function, Tool


def around(tool: Tool, wrapper: Function) -> Tool:
    """Return a tool that looks the same to the model, but runs `wrapper(arguments)`."""
    wrapped = copy.copy(tool)
    wrapped.func = lambda **arguments: wrapper(arguments)
    return wrapped
