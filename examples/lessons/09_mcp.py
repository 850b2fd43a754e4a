"""Lesson 9: with MCP (Model Context Protocol), another program supplies the tools."""

import sys

from mini_agent import MiniAgent
from mini_agent.extras.local import default_model
from mini_agent.extras.mcp import mcp_tools

with mcp_tools([sys.executable, "-m", "mcp_server_time"]) as tools:
    for tool in tools:
        print(f"{tool.name}: {tool.description}")
    print(MiniAgent(model=default_model(), tools=tools).run("What time is it in Tokyo?"))

# Exercise: print tools[0].to_openai_schema(). The server's author wrote those words, and your
# model obeys them. Wrap each tool in lesson 6's approve(), as you would for an unknown server.
