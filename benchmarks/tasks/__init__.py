"""The benchmark's tasks, as cases for `evaluate`."""

import tempfile
from pathlib import Path

from mini_agent import MiniAgent
from mini_agent.extras.evals import Case, evaluate

from . import report, tune, tune_projects
from .world import has

PARTS = {
    "tune": tune_projects.TASKS + tune.TASKS,
    "report": report.TASKS,
    "subset": report.TASKS[:24],
}
MAX_STEPS = 7
FOLDERS = tempfile.TemporaryDirectory()


class Trial:
    """One task in a new world, which can be examined afterwards."""

    def __init__(self, task):
        self.task, self.world = task, task.world()
        self.case = Case(task.prompts, self.check, self.setup)

    def setup(self, agent):
        agent.base_dir = Path(tempfile.mkdtemp(dir=FOLDERS.name)).resolve()
        for name, text in self.world.FILES.items():
            (agent.base_dir / name).parent.mkdir(parents=True, exist_ok=True)
            (agent.base_dir / name).write_text(text, encoding="utf-8")
        for tool in self.world.tools():
            agent.add_tool(tool)
        if self.task.system:
            agent.messages[0]["content"] = self.task.system

    def check(self, answer, agent):
        expected = self.task.expected
        right = expected(answer, self.world) if callable(expected) else has(answer, expected)
        return right and not self.unasked_changes()

    def unasked_changes(self):
        return self.world.changed_by - set(self.task.may_change)


def score(label, part, model_for):
    """Print a table row, and return the report. `model_for(agent)` gives each agent its model."""

    def new_agent():
        agent = MiniAgent(tools=[], temperature=0, max_tool_iters=MAX_STEPS)
        agent.llm = model_for(agent)
        return agent

    trials = [Trial(task) for task in PARTS[part]]
    result = evaluate(new_agent, [trial.case for trial in trials])
    missed = [(n, trials[n].task.kind) for n, each in enumerate(result.outcomes) if each.problem]
    unasked = sum(bool(trial.unasked_changes()) for trial in trials)
    print(
        f"| {label} | {result.summary} | {unasked} unasked changes | missed {missed} |", flush=True
    )
    return result
