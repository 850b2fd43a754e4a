"""A real model inside this process, with no API key.

    agent = MiniAgent(model="local")

MiniCPM5 was trained to call tools, and gets no help. Where it cannot be had, SmolLM3 stands in,
and that one needs `react(model, guided=True)`. The rest of this folder is plumbing: it fetches the
weights, converts them and runs them.
"""

import threading
from functools import cache
from pathlib import Path

from ...agent import PROVIDERS, Model, OpenAILLM, find_provider, notice, read_settings, server_name
from ..react import react
from .server import Server, import_engine
from .weights import CONVERTED, Unavailable, find_weights, place_of
from .weights import cache_folder as cache_folder

FIRST_CHOICE = "openbmb/MiniCPM5-2B-GGUF/MiniCPM5-2B-Q4_K_M.gguf"
SECOND_CHOICE = "HuggingFaceTB/SmolLM3-3B"
STARTING = threading.Lock()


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
    found = read_settings()
    signs = {"OPENAI_BASE_URL", *(f"{provider.upper()}_API_KEY" for provider in PROVIDERS)}
    return name or found.get("OPENAI_MODEL") or ("" if signs & found.keys() else "local")


def is_local(name: str) -> bool:
    return name.partition(":")[0] == "local"


def describe_model(name: str) -> str:
    """Say which model a name leads to, and on which host."""
    if is_local(name):
        return f"local:{bare_model(name.partition(':')[2]).name}"
    _, model, url, _ = find_provider(name)
    return server_name(model, url)


def local_model(name: str | Path | None = None) -> Model:
    """Return a model that can use tools. `name` is a GGUF's path, or "owner/repo[/file.gguf]"."""
    model = bare_model(name)
    if model.takes_tools() and not CONVERTED.fullmatch(model.name):
        return model
    return react(model, guided=True)


def bare_model(name: str | Path | None = None) -> Server:
    """Return the local model with no help at all. It is started once in a process."""
    with STARTING:
        return start(str(name)) if name else start_default()


@cache
def start(name: str) -> Server:
    import_engine()  # If that fails, it should do so before a download, not after.
    return Server(name, find_weights(name))


@cache
def start_default() -> Server:
    if place_of(FIRST_CHOICE).exists() or not place_of(SECOND_CHOICE).exists():
        try:
            return start(FIRST_CHOICE)
        except Unavailable as error:  # A lost connection is not that: it is no reason for 6 GB.
            notice(f"{error} Using {SECOND_CHOICE} instead.")
    return start(SECOND_CHOICE)
