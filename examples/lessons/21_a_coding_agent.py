"""Lesson 21: build a coding agent. It is lesson 1's loop, with hands and a test to run."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from course import lesson_model

from mini_agent import Failure, MiniAgent, Tool
from mini_agent.extras.workspace import Workspace

with tempfile.TemporaryDirectory() as folder:
    shutil.copytree(Path(__file__).parents[1] / "broken_shop", folder, dirs_exist_ok=True)

    # 1. Hands: tools to read, edit, write, list and search, which cannot leave this folder.
    # What the model writes is about to be run, so each change shows its diff and waits for a yes.
    workspace = Workspace(folder, ask=True)

    # 2. Feedback. A test's error is a result like any other, so the loop can try again.
    def run_test() -> str:
        """Run the project's test."""
        command = [sys.executable, "-B", "test_cart.py"]
        run = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=10)
        return (run.stdout + run.stderr).strip().rpartition("\n")[2]  # The last line says most.

    print("Before:", run_test())

    # 3. A prompt, and room for more steps. Nothing else is new.
    prompt = "You are a coding agent. Read a file before you edit it."
    tools = [*workspace.tools, Tool.of(run_test)]
    agent = MiniAgent(prompt, lesson_model(), max_tool_iters=20, tools=tools)
    for message in agent.steps("Fix the bug in cart.py, then run the test."):
        said = message["content"]
        if isinstance(said, Failure) and said.startswith("Denied"):
            break  # A small model would go on trying. Here your no ends the run.
    print(said)

    # 4. Judge it by the files and the test, never by what it says.
    print(workspace.diff())
    print("After:", run_test())

# mini_agent/extras/coding.py adds a shell, the sandbox and your project's AGENTS.md. That is all of
# `mini-agent --code`.

# Exercise 21, in exercises.py: take back a repair that did not work.
