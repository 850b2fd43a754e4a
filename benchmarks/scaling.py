"""Each feature on a small input and a larger one. Wall time, best of three; models are scripted."""

import random
import subprocess
import sys
import tempfile
import time
import timeit
from array import array
from functools import partial
from pathlib import Path

from contenders import add
from harness import serve

from mini_agent import MiniAgent, OpenAILLM, Tool
from mini_agent.extras.context import trim
from mini_agent.extras.conversation import save
from mini_agent.extras.memory import Memory
from mini_agent.extras.react import react
from mini_agent.extras.replay import call, scripted
from mini_agent.extras.streaming import streaming
from mini_agent.extras.workspace import Workspace

url, folder = serve(), tempfile.TemporaryDirectory()
Agent = partial(MiniAgent, tools=[add], max_tool_iters=9999, verbose=False)


def talked(messages):
    agent = Agent(model=scripted(*[call("add", a=1, b=2), "It is 3. " * 20] * (messages // 4)))
    for _ in range(messages // 4):
        agent.run("Add 1 and 2.", reset=False)
    return agent


def one_request(wrap, messages):
    llm, history = (
        wrap(lambda *_, **__: {"content": '{"action": {"answer": "3"}}'}),
        talked(messages).messages,
    )
    return partial(llm, history[:-1], tools=[Tool.of(add).to_openai_schema()])


def many_tools(count):
    llm = OpenAILLM("m", f"{url}/2/v1")
    return lambda: Agent(
        model=llm, tools=[add, *(Tool.of(add, name=f"t{n}") for n in range(count - 1))]
    ).run("Add.")


def sleepers(count):
    reply = {"tool_calls": call("nap")["tool_calls"] * count}
    nap = Tool.of(lambda: time.sleep(1), name="nap", parallel=True)
    return lambda: Agent(model=scripted(reply, "done"), tools=[nap]).run("Nap.")


def recall(notes):
    memory = Memory(Path(folder.name, f"{notes}.db"))
    rows = (
        (f"note {n}", array("f", random.choices(range(-9, 9), k=384)).tobytes())
        for n in range(notes)
    )
    with memory._database() as database, database:
        database.executemany("INSERT INTO notes (text, vector) VALUES (?, ?)", rows)
    return partial(memory.recall, "What is my pet's name?")


def workspace(method, files):
    root = Path(folder.name, f"{method}{files}")
    for number in range(files):
        path = root / str(number % 100) / f"{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("x = 1\n" * 100)
    return partial(getattr(Workspace(root), method), *["needle"] * (method == "search_files"))


def best(work):
    return f"{min(timeit.repeat(work, number=1, repeat=3)) * 1000:,.1f} ms"


CASES = {
    "steps in one run": (
        100,
        1000,
        lambda n: partial(Agent(model=OpenAILLM("m", f"{url}/{n}/v1")).run, "Add."),
    ),
    "tools, built and used once": (20, 200, many_tools),
    "concurrent one-second tools": (1, 8, sleepers),
    "streamed words": (
        2000,
        20000,
        lambda n: partial(
            Agent(model=streaming(OpenAILLM("m", f"{url}/words/{n}"), len)).run, "Talk."
        ),
    ),
    "messages through `react`": (100, 1000, partial(one_request, react)),
    "messages through `trim`": (100, 1000, partial(one_request, partial(trim, max_tokens=2000))),
    "messages saved": (
        100,
        1000,
        lambda n: partial(save, talked(n), Path(folder.name, f"{n}.json")),
    ),
    "messages in the notebook view": (100, 1000, lambda n: talked(n)._repr_html_),
    "files listed": (100, 10_000, partial(workspace, "list_files")),
    "files searched": (100, 10_000, partial(workspace, "search_files")),
    "notes searched, with embedding the query": (10_000, 100_000, recall),
}

for name, command in {
    "import mini_agent": [sys.executable, "-c", "import mini_agent"],
    "mini-agent --help": [Path(sys.executable).with_name("mini-agent"), "--help"],
}.items():
    print(f"`{name}`, with Python's own start: {best(partial(subprocess.check_output, command))}")
print("\n| | small | large |\n|---|---|---|")
for name, (small, large, prepare) in CASES.items():
    print(f"| {small:,} and {large:,} {name} | {best(prepare(small))} | {best(prepare(large))} |")
