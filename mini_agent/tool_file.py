"""`mini-agent --tools FILE.py`: the public functions that a file defines are the tools."""

import inspect
import runpy
import sys
import traceback
from pathlib import Path

from .agent import BUILT_INS, AgentError, Tool


def tools_in(path: str) -> list[Tool]:
    sys.path.append(str(Path(path).resolve().parent))  # It may import the files beside it.
    tools, line = [], None
    try:
        for name, value in runpy.run_path(path, run_name="your_tools").items():
            function = inspect.unwrap(value) if callable(value) else None
            defined = inspect.isfunction(function) and function.__module__ == "your_tools"
            if name[0] != "_" and (defined or isinstance(value, Tool) or function in BUILT_INS):
                line = function.__code__.co_firstlineno if defined else None  # type: ignore
                tools.append(Tool.of(value))
    except (Exception, SystemExit) as error:
        frames = [at for at in traceback.extract_tb(error.__traceback__) if at.filename == path]
        line = frames[-1].lineno if frames else line or getattr(error, "lineno", None)
        where = f"{path}, line {line}" if line else path
        raise AgentError(f"{where}: {type(error).__name__}: {error}") from None
    if not tools:
        raise AgentError(f"{path} defines no public function.")
    # Of two with one name, the later counts. So approve(delete) must come after the bare delete.
    return sorted(tools, key=lambda tool: tool.func is not tool.function)
