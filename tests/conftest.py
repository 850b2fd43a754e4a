import os
import socket
from contextlib import suppress
from pathlib import Path

import pytest
from hub import Hub
from hypothesis import HealthCheck, settings
from loopback import Server

from mini_agent import MiniAgent, OpenAILLM

ROOT = Path(__file__).parent.parent
SMOL = "HuggingFaceTB/SmolLM3-3B"  # The model that the slow tests and the recordings use.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def closed_port():
    with socket.socket() as reserved:  # Bound, so it is ours, but never listening.
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path, closed_port):
    """No keys, no .env, and no way for a search to leave the machine."""
    for name in os.environ:
        if name.endswith("_API_KEY") or name.startswith(("OPENAI_", "AGENT_", "NO_COLOR")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("DDGS_PROXY", closed_port)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def server(monkeypatch):
    with Server() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_MODEL", "test-model")
        yield server
    assert not server.refused


@pytest.fixture
def other():
    with Server() as server:
        yield server
    assert not server.refused


@pytest.fixture
def hub(tmp_path):
    """A hub of our own. `hub.env` points a new process at it, with an empty cache."""
    with Hub() as hub:
        ours = {"HF_ENDPOINT": hub.url, "HF_HOME": str(tmp_path / "home"), "NO_PROXY": "127.0.0.1"}
        hub.env = {name: os.environ[name] for name in os.environ if "HF_" not in name} | ours
        yield hub


@pytest.fixture
def smol(monkeypatch):
    monkeypatch.setenv("OPENAI_MODEL", f"local:{SMOL}")


@pytest.fixture
def llm(server):
    return OpenAILLM()


@pytest.fixture
def agent(llm):
    return MiniAgent(model=llm)


def shared(name):
    path = ROOT.parent / "shared" / "data" / name
    if not path.exists():
        pytest.skip("the outside test data is not here")
    return path


def link(path, target):
    """Make a symbolic link, or skip the rest of the test. On Windows, few people may."""
    with suppress(OSError):
        Path(path).symlink_to(target)
    if not Path(path).is_symlink():
        pytest.skip("symbolic links cannot be made here")


def results(agent):
    return [message["content"] for message in agent.messages if message["role"] == "tool"]
