"""Let the model act by writing code, which runs where it can do no harm.

    agent = MiniAgent(tools=[python_tool(tools=[get_price], folder="data")])

With ordinary calls, twenty prices take twenty calls, and every result passes through the model. As
code it is one step: `sum(get_price(item) for item in items)`.

The code runs in Monty, an interpreter for a subset of Python, in another process. That interpreter
has no network and no files of its own. It can only ask us, and we grant what is listed here.
"""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

import pydantic_core

from ..agent import (
    Failure,
    Function,
    Tool,
    allowed_path,
    as_data,
    explain,
    failure,
    hide_keys,
    may_read,
    remember_reading,
    trace,
)
from ._shared.folders import read_bytes
from ._shared.optional import needs
from ._shared.schema import signature

with needs("sandbox"):
    import pydantic_monty as monty

MAX_SECONDS, MAX_MEMORY_BYTES, MAX_PRINTED_BYTES = 10, 200_000_000, 1_000_000
SUBSET = (
    "This sandbox runs only a subset of Python: no yield, del or method decorators, and only the "
    "modules math, json, re, datetime, collections, itertools, statistics, decimal, csv, pathlib."
)


def python_tool(tools: Iterable[Tool | Function] = (), folder: str | Path | None = None) -> Tool:
    """Return the tool `run_python`. Its code can call `tools`, and read the files in `folder`."""
    inside = [Tool.of(tool) for tool in tools]
    functions = {tool.name.replace("-", "_"): partial(call_tool, tool) for tool in inside}
    files = partial(serve_file, Path(folder).resolve()) if folder else None

    def run_python(code: str) -> str:
        printed = monty.CollectString(MAX_PRINTED_BYTES)
        limits = monty.ResourceLimits(
            max_feed_duration_secs=MAX_SECONDS,
            max_total_sleep_secs=MAX_SECONDS,
            max_memory=MAX_MEMORY_BYTES,
        )
        try:  # A new session each time: one that has hit a limit cannot be trusted again.
            with monty.Monty() as pool, pool.checkout(limits=limits) as session:
                value = session.feed_run(
                    code, external_lookup=functions, print_callback=printed, os=files
                )
        except (monty.MontyRuntimeError, monty.MontySyntaxError) as error:
            lacking = isinstance(error.exception(), NotImplementedError | ImportError)
            before = f"\nIt had printed:\n{printed.output[-2000:]}" if printed.output else ""
            advice = f"\n{SUBSET}" if lacking else ""
            if isinstance(error, monty.MontySyntaxError):
                advice += "\nThis tool takes Python code. It cannot run a file or a shell command."
            return failure(error.display() + advice + before)
        return printed.output + ("" if value is None else str(value))

    about = "Run a new piece of Python code in a sandbox, and get what it prints."
    about += " It can read the project's files." if folder else ""
    for name, tool in zip(functions, inside, strict=True):
        about += f"\nIt can call {signature(tool.to_openai_schema()['function'] | {'name': name})}"
    return Tool.of(run_python, description=about)


def call_tool(tool: Tool, /, *values: Any, **arguments: Any) -> Any:
    """Run a tool for the code, with its checks and any approval, and show that in the trace."""
    names = list(tool.parameters["properties"])
    if len(values) > len(names) or arguments.keys() & names[: len(values)]:
        raise TypeError(f"{tool.name} takes {', '.join(names) or 'no arguments'}, once each")
    arguments |= dict(zip(names, values, strict=False))
    trace("call", f"(from the code) {tool.name} {arguments}")
    try:
        result = tool(**arguments)
    except Exception as error:
        raise RuntimeError(hide_keys(f"{tool.name}: {explain(error)}")) from None
    if isinstance(result, Failure):  # As text, the code might take it for data.
        raise RuntimeError(hide_keys(result))
    text = pydantic_core.to_json(result, fallback=as_data).decode()
    return pydantic_core.from_json(hide_keys(text))


def serve_file(folder: Path, *, name: str, args: tuple[Any, ...], **_: Any) -> Any:
    """Answer the code's request about a file. To the code, `folder` is "/"."""
    if name != "open" and not name.startswith("Path."):
        return monty.NOT_HANDLED
    virtual = str(getattr(args[0], "path", args[0]))
    path = allowed_path(virtual.lstrip("/"), folder)
    match name:
        case "Path.exists" | "Path.is_file" | "Path.is_dir":
            return getattr(path, name.removeprefix("Path."))()
        case "Path.iterdir":
            entries = [entry for entry in sorted(path.iterdir()) if may_read(entry, folder)]
            return [args[0] / entry.name for entry in entries]
        case "open" | "Path.read_text" | "Path.read_bytes" if not path.is_file():
            raise FileNotFoundError(f"there is no file {virtual!r} to read")
        case "open" if args[1] in ("r", "rb"):
            return monty.MontyFileHandle(virtual, args[1])
        case "Path.read_text" | "Path.read_bytes":
            remember_reading()
            data = hide_keys((read_bytes(path) or b"").decode("latin-1")).encode("latin-1")
            return (
                data
                if name == "Path.read_bytes"
                else data.decode("utf-8-sig").replace("\r\n", "\n")
            )
    raise PermissionError("this sandbox can only read files, and list folders with iterdir()")
