"""A real model inside this process, with no API key.

    agent = MiniAgent(model="local")

The default is too small to use tools well by itself, so it is `react(model, guided=True)`. The rest
of this folder is plumbing: it fetches the weights, converts them and runs them.
"""

import threading
from functools import cache
from pathlib import Path

from ...agent import PROVIDERS, Model, OpenAILLM, find_provider, notice, server_name, settings
from ..react import react
from .server import Server
from .weights import CONVERTED, find_weights

DEFAULT = "HuggingFaceTB/SmolLM3-3B"
STARTING = threading.Lock()
start = cache(Server)


def default_model(name: str | None = None) -> Model:
    """Return the configured provider if there is one, else the local model, and say which.

    `name` overrides that: any name that MiniAgent takes.
    """
    name = default_name(name)
    if is_local(name):
        return local_model(name.partition(":")[2])
    notice(f"Model: {describe_model(name)}")
    return OpenAILLM(name)


def default_name(name: str | None = None) -> str:
    """Return the name that `default_model` would use. "" is the first provider that has a key."""
    found = settings()
    signs = {"OPENAI_BASE_URL", *(f"{provider.upper()}_API_KEY" for provider in PROVIDERS)}
    return name or found.get("OPENAI_MODEL") or ("" if signs & found.keys() else "local")


def is_local(name: str) -> bool:
    return name.partition(":")[0] == "local"


def describe_model(name: str) -> str:
    """Say which model a name leads to, and on which host."""
    if is_local(name):
        return f"local:{name.partition(':')[2] or DEFAULT}"
    _, model, url, _ = find_provider(name)
    return server_name(model, url)


def local_model(name: str | Path | None = None) -> Model:
    """Return a model that can use tools. `name` is a GGUF's path, or "owner/repo[/file.gguf]"."""
    model = bare_model(name)
    if not CONVERTED.fullmatch(str(name or DEFAULT)) and model.takes_tools():
        return model
    return react(model, guided=True)


def bare_model(name: str | Path | None = None) -> Server:
    """Return the local model with no help at all. It is started once in a process."""
    with STARTING:
        return start(find_weights(str(name or DEFAULT)))
