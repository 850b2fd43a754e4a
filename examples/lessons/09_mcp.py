"""Lesson 9: with MCP (Model Context Protocol), another program supplies the tools."""

import sys

from course import FOLDER, lesson_model

from mini_agent import MiniAgent
from mini_agent.extras.mcp import mcp_tools

# This starts course/shop_server.py as a second process, and asks what tools it has. Read it.
# Other people's servers start the same way: mcp_tools("python -m mcp_server_time").
with mcp_tools([sys.executable, str(FOLDER / "shop_server.py")]) as tools:
    # The server's author wrote these words, and your model will obey them. Choose with care.
    for tool in tools:
        print(f"{tool.name}: {tool.description}")

    # To the loop they are ordinary tools. Each one sends its arguments to the other process.
    agent = MiniAgent(model=lesson_model(), tools=tools)
    print(agent.run("How many copies of the atlas are in stock?"))

# Exercise 9, in exercises.py: trust only some of a server's tools.
