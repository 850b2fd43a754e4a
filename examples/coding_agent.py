"""A coding agent is the same loop, with tools that can change files and run them.

    python examples/coding_agent.py                  mends a copy of examples/broken_shop
    python examples/coding_agent.py --recorded       replays a real run of that, with no download
    python examples/coding_agent.py FOLDER "TASK"    works in your folder

Every change and every command is shown first, and waits for your yes.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from lessons.course import lesson_model

from mini_agent import printable
from mini_agent.extras.coding import coding_agent
from mini_agent.extras.command import run_command
from mini_agent.extras.workspace import Workspace

TASK = "`python test_cart.py` fails. Fix the bug in cart.py, then run the test."


def work(folder: Path, task: str) -> None:
    workspace = Workspace(folder, ask=True)
    agent = coding_agent(workspace, lesson_model("coding_agent"))  # Three lines: read them.
    print(printable(f"> {task}"))
    print(printable(agent.run(task)))
    print(f"\nWhat really changed:\n{workspace.diff() or 'nothing'}")


def main() -> None:
    if len(sys.argv) == 3:
        work(Path(sys.argv[1]), sys.argv[2])
    elif sys.argv[1:] not in ([], ["--recorded"]):
        sys.exit(__doc__)
    else:
        # `python` is now the one that runs this script, on any system.
        os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        with tempfile.TemporaryDirectory() as copy:
            shutil.copytree(Path(__file__).with_name("broken_shop"), copy, dirs_exist_ok=True)
            work(Path(copy), TASK)


if __name__ == "__main__":
    sys.exit(run_command(main))
