"""Gives lesson 1 a real `openai` client and a real server, with no key needed.

With a key you would write `client = OpenAI()`. This points the same class at your provider if you
have set one, and else at llama.cpp's server, running the local model on this machine.
"""

from typing import Any

from openai import DefaultHttpxClient, OpenAI

from mini_agent import OpenAILLM
from mini_agent.extras.local import bare_model, default_name, is_local


def connect() -> tuple[OpenAI, dict[str, Any]]:
    """Return the client, and the options that name the model."""
    name = default_name()
    if is_local(name):
        local = bare_model(name.partition(":")[2])
        direct = DefaultHttpxClient(trust_env=False)  # Never through a proxy.
        client = OpenAI(base_url=local.url, api_key=local.key, http_client=direct)
        return client, {"model": "local", "temperature": 0}
    server = OpenAILLM(name).connection.open()
    # OpenAI's newer models take tools here only if they do not reason.
    no_reasoning = {"reasoning_effort": "none"} if server.fixes else {}
    return server.client, {"model": server.model, **no_reasoning}
