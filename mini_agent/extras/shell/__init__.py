"""A tool that runs shell commands, each one only after the person has said yes.

    agent = MiniAgent(tools=[shell_tool("my_project")])

There is no sandbox here: a command can do whatever you can. So read it before you agree.
"""

import os
import re
import secrets
import shutil
import sys
import threading
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT, Popen, TimeoutExpired
from typing import Any

from ...agent import Failure, Tool, hide_keys, mark_as_from_file
from .._shared.optional import needs
from ..approval import approve

with needs("shell"):
    import psutil  # noqa: F401  # reaper.py uses it.

SECRET_NAME = re.compile(  # DB_PASS, MYSQL_PWD, API_KEY_2 or GITHUB_PAT, but not KEYBOARD.
    r"(?i)(key|token|pass|.pwd|(\b|_)(pat|pw|auth|dsn))s?(\d|_|$)|secret|passw|passphr|creden|headers"
)
SECRET_VALUE = re.compile(r"://[^/@]*:[^/@]+@")  # postgres://me:password@host
NEEDED = re.compile(r"GIT_CONFIG_.*|OLDPWD|SSH_AUTH_SOCK|.*_ASKPASS")  # Secrets only in name.
# Nobody is there to use an editor. And Python would miss an edit made within the same second.
UNATTENDED = dict.fromkeys(["GIT_EDITOR", "GIT_SEQUENCE_EDITOR", "EDITOR", "VISUAL"], "false")
UNATTENDED |= {"GIT_TERMINAL_PROMPT": "0", "PYTHONDONTWRITEBYTECODE": "1"}
KEPT_CHARS = 16_000  # Of the end of the output, where a test run says what failed.


def shell_tool(folder: str | Path, timeout: float = 60) -> Tool:
    """Return the tool `shell`, which works in `folder`."""
    cwd = Path(folder).resolve()
    program = None if os.name == "nt" else shutil.which("bash") or "/bin/sh"

    def shell(command: str) -> str:
        mark, tail = f"MINI_AGENT_{secrets.token_hex(8).upper()}", bytearray()
        env = environment() | {mark: "1"}
        both: Any = {"stdout": PIPE, "start_new_session": True}
        script = Path(__file__).with_name("reaper.py")
        with Popen([sys.executable, "-P", script, mark], stdin=PIPE, bufsize=0, **both) as reaper:
            how: Any = {"stdin": DEVNULL, "stderr": STDOUT, "cwd": cwd, "env": env, **both}
            process = Popen(command, shell=True, executable=program, **how)
            os.write(reaper.stdin.fileno(), b"%d" % process.pid)  # type: ignore[union-attr]
            reading = threading.Thread(target=keep_end, args=(process.stdout, tail), daemon=True)
            reading.start()
            with suppress(TimeoutExpired):
                process.wait(timeout)
            status, left_running = process.poll(), int(reaper.communicate()[0])
        process.wait()
        reading.join(1)
        mark_as_from_file()
        ending = f"stopped after {timeout} seconds" if status is None else f"exit status {status}"
        if left_running and status is not None:
            ending += ". It left a background job, which was ended"
        text = hide_keys(tail.decode(errors="replace").replace("\r\n", "\n"))  # Before it is cut.
        text = text.replace(f'File "{cwd}{os.sep}', 'File "')  # In a traceback, as tools name it.
        cut = "[Only the end of the output is shown.]\n" * (len(text) > KEPT_CHARS)
        text = f"{cut}{text[-KEPT_CHARS:].rstrip()}\n[{ending}]".lstrip()
        return text if status == 0 else Failure(text)

    about = f"Run a {Path(program or 'cmd').name} command, such as the tests."
    return approve(Tool.of(shell, description=about))


def keep_end(output: Any, tail: bytearray) -> None:
    with output:
        while piece := output.read1():
            tail += piece
            del tail[: -10 * KEPT_CHARS]


def environment() -> dict[str, str]:
    """Return this process's variables, without any that may be a secret."""
    kept = {}
    for name, value in os.environ.items():
        secret = SECRET_NAME.search(name) or SECRET_VALUE.search(value) or hide_keys(value) != value
        if not secret or NEEDED.fullmatch(name):
            kept[name] = value
    return kept | UNATTENDED
