"""A tool that runs shell commands, each one only after the person has said yes.

    agent = MiniAgent(tools=[shell_tool("my_project")])

There is no sandbox here: a command can do whatever you can. So read it before you agree.
"""

import os
import re
import signal
import subprocess
from collections import deque
from concurrent.futures import wait
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT
from typing import Any

from ..agent import Failure, Json, Tool, in_thread, remember_reading
from .approval import approve

SECRET_NAME = re.compile(r"(?i)key|token|secret|passw|credential|headers")
KEPT_KILOBYTES = 16  # Of the end of the output, where a test run says what failed.


def shell_tool(folder: str | Path, timeout: float = 60) -> Tool:
    """Return the tool `shell`, which works in `folder`."""
    cwd = Path(folder).resolve()

    def shell(command: str) -> str:
        """Run a shell command, such as the tests."""
        env = {k: v for k, v in os.environ.items() if not SECRET_NAME.search(k)}
        pipes: Json = {"stdin": DEVNULL, "stdout": PIPE, "stderr": STDOUT, "cwd": cwd, "env": env}
        process: Any = subprocess.Popen(command, shell=True, start_new_session=True, **pipes)
        tail: deque[bytes] = deque(maxlen=KEPT_KILOBYTES)
        reading = in_thread(tail.extend, iter(lambda: process.stdout.read(1024), b""))
        try:
            ending = f"exit status {process.wait(timeout)}"
        except subprocess.TimeoutExpired:
            ending = f"stopped after {timeout} seconds"
        finally:
            kill_all(process)
        wait([reading], 1)
        remember_reading()
        cut = "[Only the end of the output is shown.]\n" if len(tail) == KEPT_KILOBYTES else ""
        text = f"{cut}{b''.join(tail).decode(errors='replace')}\n[{ending}]".strip()
        return text if ending == "exit status 0" else Failure(text)

    return approve(shell)


def kill_all(process: subprocess.Popen[bytes]) -> None:
    """End a command, and whatever it started."""
    if os.name == "nt":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    else:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()
