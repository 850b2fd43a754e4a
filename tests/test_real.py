"""Real models, a real kernel and real installs. Run with: pytest -m slow"""

import os
import shutil
import socket
import subprocess
import sys
import time

import demo
import openai
import pytest
from conftest import ROOT, SMOL, results
from loopback import calling
from pydantic import create_model

from mini_agent import AgentError, MiniAgent, OpenAILLM, Tool, calculator
from mini_agent.agent import BUILT_INS
from mini_agent.extras.approval import approve
from mini_agent.extras.context import trim
from mini_agent.extras.local import local_model
from mini_agent.extras.local.weights import find_weights
from mini_agent.extras.mcp import mcp_tools
from mini_agent.extras.memory import Memory
from mini_agent.extras.react import react
from mini_agent.extras.recovery import fallback
from mini_agent.extras.streaming import streaming

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("smol")]


def test_the_demo(capsys):
    assert demo.main(demo.PROMPTS[3:]) == 0  # test_course.py runs the other three.
    assert "Search was unreachable" in capsys.readouterr().out


def test_memory_across_processes_under_every_wrapper(closed_port):
    command = [sys.executable, "-c", "from mini_agent.cli import main; main()", "--memory", "m.db"]
    subprocess.run([*command, "My cat is called Miso."], check=True, stdin=subprocess.DEVNULL)
    pieces, asked = [], []
    down = react(OpenAILLM("down", closed_port, max_retries=0))
    model = streaming(trim(fallback(down, local_model(SMOL)), 4000), pieces.append)
    tools = [approve(tool, lambda name, _: not asked.append(name)) for tool in Memory("m.db").tools]
    assert "Miso" in MiniAgent(model=model, tools=[*BUILT_INS, *tools]).run(
        "What is my pet's name?"
    )
    assert (
        set(asked) == {"recall"}
        and len(pieces) > 3
        and "Miso" in "".join(pieces)
        and "{" not in "".join(pieces)
    )


def test_memory_says_when_it_cannot_read_a_script():
    memory = Memory("m.db")
    memory.remember("แมวของฉันชื่อมิโซะ")
    assert "cannot read this script" in memory.recall("พรุ่งนี้ฝนจะตกไหม")
    assert "cannot read" not in memory.recall("What is my cat's name? 🐈")


def test_two_more_reference_servers(tmp_path):
    subprocess.run(["git", "init", "-q"], check=True)
    (tmp_path / "a.txt").write_text("hello")
    with mcp_tools([sys.executable, "-m", "mcp_server_git"]) as tools:
        assert "a.txt" in MiniAgent(tools=tools).tools["git_status"](repo_path=str(tmp_path))
    if not shutil.which("mcp-server-filesystem"):
        pytest.skip("the filesystem server is not installed")
    with mcp_tools(["mcp-server-filesystem", str(tmp_path)]) as tools:
        read = MiniAgent(tools=tools).tools["read_text_file"]
        assert read(path=str(tmp_path / "a.txt"), head=None) == "hello"
        assert read(path=str(tmp_path / "none")).startswith("Error:")


@pytest.mark.skipif(not shutil.which("ollama"), reason="Ollama is not installed")
def test_ollama(tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{probe.getsockname()[1]}"
    template = "{{range .Messages}}<|im_start|>{{.Role}}\n{{.Content}}<|im_end|>\n{{end}}"
    modelfile = f'FROM {find_weights(SMOL)}\nTEMPLATE """{template}<|im_start|>assistant\n"""'
    (tmp_path / "Modelfile").write_text(modelfile)
    env = {**os.environ, "OLLAMA_HOST": host, "HOME": str(tmp_path), "OLLAMA_NO_CLOUD": "1"}
    process = subprocess.Popen(["ollama", "serve"], env=env)
    try:
        time.sleep(1)
        client = openai.OpenAI(base_url=f"http://{host}/v1", api_key="none", max_retries=8)
        client.models.list()
        subprocess.run(["ollama", "create", "smol"], env=env, check=True)
        llm = OpenAILLM("ollama:smol", f"http://{host}/v1", timeout=600, max_tokens=200)
        with pytest.raises(AgentError, match="does not support tools.*react"):
            MiniAgent(model=llm).run("hi")
        with pytest.raises(AgentError, match="model's name"):
            MiniAgent(model=OpenAILLM("ollama:nope", f"http://{host}/v1")).run("hi")
        agent = MiniAgent(model=streaming(react(llm), len), tools=[calculator], temperature=0)
        steps = agent.steps("Use the calculator to work out 17 * 23.")
        next(steps), next(steps)
        assert results(agent) == ["391"] and agent.usage["total_tokens"] > 0
        # Ollama drops a "$ref", so the model would not see a nested type's fields.
        (tmp_path / "Modelfile").write_text(modelfile.replace("{{range", "{{.Tools}}{{range", 1))
        subprocess.run(["ollama", "create", "tooled"], env=env, check=True)
        trip = create_model("Trip", to=(create_model("Place", postcode=(str, ...)), ...))
        inlined = Tool("go", "", trip, dict).to_openai_schema()
        referring = inlined | {"function": {"name": "go", "parameters": trip.model_json_schema()}}
        for tool in (inlined, referring):
            request = {"model": "tooled", "messages": [{"role": "user", "content": "Hi"}]}
            request |= {"tools": [tool], "_debug_render_only": True}
            prompt = str(client.post("chat/completions", body=request, cast_to=object))
            assert ("postcode" in prompt.rpartition('"to"')[2]) == (tool is inlined), prompt
        # Ollama drops the long message, and would answer without it.
        agent = MiniAgent(model=llm, tools=[])
        agent.messages += [{"role": "user", "content": "word " * 5000}]
        agent.messages += [{"role": "assistant", "content": "Noted."}]
        with pytest.raises(AgentError, match="context of 4,096 tokens"):
            agent.run("Say yes.", reset=False)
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
    assert subprocess.check_output(command, text=True, input="") == "42\n"
    missing = subprocess.run(
        [*command, "--model", "local"], capture_output=True, text=True, input=""
    )
    assert missing.returncode == 1 and 'pip install ".[local]"' in missing.stderr
