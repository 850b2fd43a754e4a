"""An AI agent you can read whole. Start with agent.py."""

from .agent import AgentError, MiniAgent, OpenAILLM, Tool, calculator, read_local_file, web_search

__all__ = [
    "AgentError",
    "MiniAgent",
    "OpenAILLM",
    "Tool",
    "calculator",
    "read_local_file",
    "web_search",
]
