"""Real models, a real kernel and real installs. Run with: pytest -m slow"""

import io
import os
import runpy
import shutil
import socket
import subprocess
import sys
import time

import demo
import nbclient
import nbformat
import negotiation
import openai
import pytest
from conftest import ROOT, results
from loopback import calling
from mini_agent.extras.priming import saved_name
from mini_agent.extras.weights import cache_folder, find_weights

from mini_agent import AgentError, MiniAgent, OpenAILLM
from mini_agent.agent import BUILT_INS
from mini_agent.extras.approval import approve
from mini_agent.extras.context import trim
from mini_agent.extras.local import DEFAULT, local_model, local_server
from mini_agent.extras.memory import Memory
from mini_agent.extras.react import react
from mini_agent.extras.recovery import fallback
from mini_agent.extras.streaming import streaming

pytestmark = pytest.mark.slow
LESSONS = sorted((ROOT / "examples/lessons").glob("[0-9]*.py"))


def test_the_demo(capsys):
    assert demo.main(demo.PROMPTS) == 0
    lines = [line for line in capsys.readouterr().out.splitlines() if " | " not in line]
    for expected in ("7006652", "Haddad", "2300", "Search is unreachable"):
        assert expected in "".join(lines).replace(",", "")


def test_the_port_is_private_and_the_model_loads_once():
    url, _ = local_server()
    assert url.startswith("http://127.0.0.1:") and local_server(DEFAULT)[0] == url
    with pytest.raises(AgentError, match="401"):
        MiniAgent(model=OpenAILLM("m", url, "wrong")).run("hi")


def test_too_much_text_is_a_clear_error():
    with pytest.raises(AgentError, match="context size.*trim"):
        MiniAgent(model=local_model(), tools=[]).run("word " * 9000)


def test_memory_across_processes_under_every_wrapper(closed_port):
    command = [sys.executable, "-c", "from mini_agent.cli import main; main()", "--memory", "m.db"]
    subprocess.run([*command, "My cat is called Miso."], check=True)
    pieces, asked = [], []
    down = react(OpenAILLM("down", closed_port, max_retries=0))
    model = streaming(trim(fallback(down, local_model()), 4000), pieces.append)
    tools = [approve(tool, lambda name, _: not asked.append(name)) for tool in Memory("m.db").tools]
    assert "Miso" in MiniAgent(model=model, tools=[*BUILT_INS, *tools]).run(
        "What is my pet's name?"
    )
    assert asked == ["recall"] and "Miso" in "".join(pieces) and "{" not in "".join(pieces)


def test_the_saved_examples_are_mended_and_then_spare_the_reading():
    local_server()
    saved = cache_folder() / saved_name(find_weights(DEFAULT))
    os.truncate(saved, 10_000)
    ask = """if True:
        from mini_agent import MiniAgent
        from mini_agent.extras.coach import coach
        from mini_agent.extras.local import bare_model
        llm = bare_model()
        def counting(*given, **options):
            reply = llm(*given, **options)
            print(reply["usage"]["prompt_tokens_details"]["cached_tokens"])
            return reply
        MiniAgent(model=coach(counting), verbose=False).run("Say hello.")
    """
    subprocess.run([sys.executable, "-c", ask], check=True)
    mended = saved.stat()
    assert int(subprocess.check_output([sys.executable, "-c", ask]).split()[0]) > 500
    assert mended.st_size > 10_000 and saved.stat().st_mtime == mended.st_mtime


def test_words_stream():
    pieces = []
    answer = MiniAgent(model=streaming(local_model(), pieces.append)).run("What is a noun?")
    assert len(pieces) > 3 and "".join(pieces).strip().endswith(answer)


def test_a_negotiation():
    personas = negotiation.PERSONAS.items()
    seats = [(name, negotiation.agent_player(text, local_model())) for name, text in personas]
    assert negotiation.play(seats, turns=2).turns[0].move.action == "OFFER"


@pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)
def test_lesson(path, monkeypatch, capsys):
    expected = {
        "01": "-> 7006652", "02": "multiply -> 16", "03": "Edited list", "04": "age=34",
        "05": "8760", "06": "Outbox: ['Sam", "07": "Note 2: ", "08": "Replayed", "09": "Asia/Tokyo",
        "10": "Haddad", "11": "Denied", "12": "TO DO 1.",
    }  # fmt: skip
    monkeypatch.syspath_prepend(path.parent)
    monkeypatch.setattr(sys, "stdin", io.StringIO("y\n"))
    runpy.run_path(str(path), run_name="__main__")
    print(out := capsys.readouterr().out)
    assert expected[path.name[:2]] in out and "# Exercise:" in path.read_text(encoding="utf-8")


def test_the_tour():
    tour = nbformat.read(ROOT / "examples/tour.ipynb", 4)
    nbclient.execute(tour, cwd=str(ROOT / "examples"), timeout=900)
    assert "mathjax_ignore" in nbformat.writes(tour)


@pytest.mark.skipif(not shutil.which("ollama"), reason="Ollama is not installed")
def test_ollama(tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{probe.getsockname()[1]}"
    template = "{{range .Messages}}<|im_start|>{{.Role}}\n{{.Content}}<|im_end|>\n{{end}}"
    modelfile = f'FROM {find_weights(DEFAULT)}\nTEMPLATE """{template}<|im_start|>assistant\n"""'
    (tmp_path / "Modelfile").write_text(modelfile)
    env = {**os.environ, "OLLAMA_HOST": host, "HOME": str(tmp_path), "OLLAMA_NO_CLOUD": "1"}
    process = subprocess.Popen(["ollama", "serve"], env=env)
    try:
        time.sleep(1)
        openai.OpenAI(base_url=f"http://{host}/v1", api_key="none", max_retries=8).models.list()
        subprocess.run(["ollama", "create", "smol"], env=env, check=True)
        llm = OpenAILLM("ollama:smol", f"http://{host}/v1", timeout=600)
        with pytest.raises(AgentError, match="does not support tools.*react"):
            MiniAgent(model=llm).run("hi")
        with pytest.raises(AgentError, match="model's name"):
            MiniAgent(model=OpenAILLM("ollama:nope", f"http://{host}/v1")).run("hi")
        agent = MiniAgent(model=streaming(react(llm), len), temperature=0)
        steps = agent.steps("Use the calculator to work out 17 * 23.")
        next(steps), next(steps), next(steps)
        assert results(agent) == ["391"] and agent.usage["total_tokens"] > 0
    finally:
        process.terminate()
        process.wait()
        shutil.rmtree(tmp_path / ".ollama")


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_outside_the_checkout(server, tmp_path, source):
    subprocess.run([sys.executable, "-m", "venv", "env"], check=True)
    pip, target = [tmp_path / "env/bin/pip", "-q"], f"git+{ROOT.as_uri()}"
    if source == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", target], check=True)
        target = next(tmp_path.glob("*.whl"))
    subprocess.run([*pip, "install", target], check=True)
    server.play(calling("calculator", expression="6*7"), "42")
    command = [tmp_path / "env/bin/mini-agent", "6*7?"]
    assert subprocess.check_output(command, text=True) == "42\n"
    missing = subprocess.run([*command, "--model", "local"], capture_output=True, text=True)
    assert missing.returncode == 1 and 'pip install ".[local]"' in missing.stderr
