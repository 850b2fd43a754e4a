"""Small repairs by the coding agent, judged by running each project's test.

python repair.py MODEL           our own twenty
python repair.py MODEL FOLDER    FOLDER/NAME/NAME.py, each with its test_NAME.py

Every edit is allowed. Of the shell commands, only one that runs a Python file of the project is.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

from tasks.repairs import REPAIRS

from mini_agent.extras.coding import coding_agent
from mini_agent.extras.evals import Case, evaluate
from mini_agent.extras.local import default_model
from mini_agent.extras.workspace import Workspace

MAX_STEPS = 8  # The agent's own limit is 20, but a small model that is lost stays lost.


def cautious_person(name, arguments, preview):
    return bool(re.fullmatch(r"python3? (-m \w+ )?\w+\.py", arguments["command"]))


def repairs_in(folder):
    for test in sorted(Path(folder).glob("*/test_*.py")):
        files = {path.name: path.read_text(encoding="utf-8") for path in test.parent.glob("*.py")}
        yield {"prompt": f"{test.name} fails. Fix the bug.", "files": files, "test": test.name}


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


def score(model, repairs):
    def new_agent():
        agent = coding_agent(Workspace(next(waiting)), model)
        agent.ask_person, agent.max_tool_iters = cautious_person, MAX_STEPS
        return agent

    with tempfile.TemporaryDirectory() as root:
        folders = [Path(root, str(number)) for number in range(len(repairs))]
        cases, waiting = list(map(as_case, repairs, folders)), iter(folders)
        return evaluate(new_agent, cases)


if __name__ == "__main__":
    chosen = list(repairs_in(sys.argv[2])) if sys.argv[2:] else REPAIRS
    print(score(default_model(sys.argv[1]), chosen))
