"""Small repairs by the coding agent on the local model, judged by running each project's test.

python repair.py

Every edit is allowed. Of the shell commands, only one that runs a Python file of the project is.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

from solve import remembering_model
from tasks.repairs import REPAIRS

from mini_agent.extras.coding import coding_agent
from mini_agent.extras.evals import Case, evaluate
from mini_agent.extras.react import react
from mini_agent.extras.workspace import Workspace


def cautious_person(name, arguments):
    return bool(re.fullmatch(r"python3? (-m \w+ )?\w+\.py", arguments["command"]))


def as_case(repair, folder):
    for name, text in repair["files"].items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")

    def check(answer, agent):
        test = repair["test"]
        (folder / test).write_text(repair["files"][test], encoding="utf-8")  # It may be edited.
        command = [sys.executable, "-B", test]
        return not subprocess.run(command, cwd=folder, capture_output=True, timeout=10).returncode

    return Case(repair["prompt"], check)


def score(repairs):
    model = react(remembering_model(), guided=True)
    with tempfile.TemporaryDirectory() as root:
        folders = [Path(root, str(number)) for number in range(len(repairs))]
        cases, waiting = list(map(as_case, repairs, folders)), iter(folders)
        with patch("mini_agent.extras.approval.ask_user", cautious_person):
            return evaluate(lambda: coding_agent(Workspace(next(waiting)), model), cases)


if __name__ == "__main__":
    print(score(REPAIRS))
