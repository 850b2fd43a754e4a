"""An AI agent you can read whole. Start with agent.py."""

from .agent import (
    AgentError,
    BadReply,
    Failure,
    Message,
    MiniAgent,
    Model,
    OpenAILLM,
    Tool,
    calculator,
    read_local_file,
    web_search,
)

__version__ = "0.2.0"
__all__ = [
    "AgentError",
    "BadReply",
    "Failure",
    "Message",
    "MiniAgent",
    "Model",
    "OpenAILLM",
    "Tool",
    "calculator",
    "read_local_file",
    "web_search",
]
