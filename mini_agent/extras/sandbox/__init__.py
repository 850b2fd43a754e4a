"""Let the model act by writing code, which runs where it can do no harm.

    agent = MiniAgent(tools=[python_tool(tools=[get_price], folder="data")])

With ordinary calls, twenty prices take twenty calls, and every result passes through the model. As
code it is one step: `sum(get_price(item) for item in items)`.

The code runs in Monty, an interpreter for a subset of Python, in another process. That interpreter
has no network and no files of its own. It can only ask us, and we grant what is listed here.
"""

from collections.abc import Iterable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any

import pydantic

from ...agent import Failure, Function, Tool, as_data, explain, failure, hide_keys, trace
from .._shared.optional import needs
from .._shared.signature import signature

with needs("sandbox"):
    import pydantic_monty as monty

    from .folder import serve

MAX_SECONDS, MAX_MEMORY_BYTES, MAX_PRINTED_BYTES = 10, 200_000_000, 1_000_000
SUBSET = """This sandbox runs a subset of Python: no yield, del or method decorators, and few \
modules beyond math, json, re, datetime, collections, itertools, statistics, decimal and csv."""
ANYTHING = pydantic.TypeAdapter[Any](Any)


def python_tool(tools: Iterable[Tool | Function] = (), folder: str | Path | None = None) -> Tool:
    """Return the tool `run_python`. Its code can call `tools`, and read the files in `folder`."""
    by_name = {tool.name.replace("-", "_"): tool for tool in map(Tool.of, tools)}
    files = partial(serve, Path(folder).resolve() if folder else None)

    def run_python(code: str) -> str:
        stops: list[BaseException] = []
        functions = {name: partial(call_tool, tool, stops) for name, tool in by_name.items()}
        printed = monty.CollectString(MAX_PRINTED_BYTES)
        limits: Any = {"max_feed_duration_secs": MAX_SECONDS, "max_total_sleep_secs": MAX_SECONDS}
        limits["max_memory"] = MAX_MEMORY_BYTES
        offset = datetime.now().astimezone().utcoffset() or timedelta()  # Or its clock says UTC.
        clock: Any = {"timezone": {"offset_seconds": int(offset.total_seconds())}}
        given: Any = {"external_lookup": functions, "print_callback": printed, "os": files}
        try:  # A new session each time: one that has hit a limit cannot be trusted again.
            with monty.Monty() as pool, pool.checkout(limits=limits, os_policy=clock) as session:
                value = session.feed_run(code, **given)
        except (monty.MontyRuntimeError, monty.MontySyntaxError) as error:
            lacking = isinstance(error.exception(), NotImplementedError | ImportError)
            before = printed.output and f"\nIt had printed:\n{hide_keys(printed.output)[-2000:]}"
            advice = f"\n{SUBSET}" if lacking else ""
            if isinstance(error, monty.MontySyntaxError):
                advice += "\nThis tool takes Python code. It cannot run a file or a shell command."
            return failure(error.display() + advice + before)
        finally:
            if stops:  # The code may have caught Ctrl-C, but it was not meant for the code.
                raise stops[0]
        return printed.output + ("" if value is None else str(value))

    about = "Run a new piece of Python code in a sandbox, and get what it prints."
    about += " It can read the project's files, but not hidden ones." if folder else ""
    for name, tool in by_name.items():
        about += f"\nIt can call {signature(tool.to_openai_schema()['function'] | {'name': name})}"
    return Tool.of(run_python, description=about)


def call_tool(tool: Tool, stops: list[BaseException], /, *values: Any, **arguments: Any) -> Any:
    """Run a tool for the code, with its checks and any approval, and show that in the trace."""
    if stops:
        raise stops[0]
    names = list(tool.parameters["properties"])
    if len(values) > len(names) or arguments.keys() & names[: len(values)]:
        raise TypeError(f"{tool.name} takes {', '.join(names) or 'no arguments'}, once each")
    arguments |= dict(zip(names, values, strict=False))
    trace("call", f"(from the code) {tool.name} {arguments}")
    try:
        result = tool(**arguments)
    except Exception as error:
        raise RuntimeError(hide_keys(f"{tool.name}: {explain(error)}")) from None
    except KeyboardInterrupt as stop:
        stops.append(stop)
        raise
    if isinstance(result, Failure):  # As text, the code might take it for data.
        raise RuntimeError(hide_keys(result))
    return for_the_code(ANYTHING.dump_python(result, fallback=as_data))


def for_the_code(value: Any) -> Any:
    """Return a value in types that the sandbox has, without keys. A number stays a number."""
    match value:
        case dict():
            return {for_the_code(key): for_the_code(item) for key, item in value.items()}
        case list() | tuple() | set():
            items = map(for_the_code, value)
            return tuple(items) if isinstance(value, tuple) else list(items)
        case None | int() | float() | Decimal() | date() | time() | timedelta():
            return value
    plain = ANYTHING.dump_python(value, mode="json", fallback=as_data)
    return hide_keys(plain) if isinstance(plain, str) else for_the_code(plain)
