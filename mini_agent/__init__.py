"""An AI agent you can read whole. Start with agent.py."""

# ruff: noqa: F403, F405  (So that the names are listed once, and not twice.)
from .agent import *

__version__ = "0.3.0"
__all__ = [
    "PROVIDERS", "AgentError", "BadReply", "Failure", "Function", "Json", "Message", "MiniAgent",
    "Model", "OpenAILLM", "Tool", "calculator", "hide_keys", "notice", "printable",
    "read_local_file", "split_thinking", "web_search",
]  # fmt: skip
