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
        with tempfile.TemporaryDirectory() as spare:
            # `python` and `python3` now mean the Python that runs this script, even on Windows.
            Path(spare, "python3.bat").write_text("@python %*")
            places = [os.path.dirname(sys.executable), spare, os.environ["PATH"]]
            os.environ["PATH"] = os.pathsep.join(places)
            shop = shutil.copytree(Path(__file__).with_name("broken_shop"), Path(spare, "shop"))
            work(shop, TASK)


if __name__ == "__main__":
    sys.exit(run_command(main))
