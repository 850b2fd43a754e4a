"""What the `mini-agent` command and the demo scripts do alike."""

import os
import sys
from collections.abc import Callable

from ..agent import AgentError, notice


def run_command(main: Callable[[], int | None]) -> int:
    """Run a script's work and return its exit status. A failure is one line, not a traceback."""
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):  # Windows would read a pipe in its local code page.
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        status = main() or 0
        sys.stdout.flush()
        return status
    except BrokenPipeError:  # As under `| head`: the reader has all it wants.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes at exit.
        return 141
    except (AgentError, OSError) as error:
        notice(f"mini-agent: {error}")
        return 1
    except KeyboardInterrupt:
        return 130
