import asyncio
import os
import socket
import subprocess
import sys
import time

import pytest

from mini_agent import AgentError, MiniAgent
from mini_agent.extras.mcp import mcp_tools

SERVER = """
import os, sys
from mcp.server import MCPServer
server = MCPServer("test")
@server.tool(name="my.pid")
def pid() -> str: return f"{os.getpid()} {os.environ.get('OPENAI_API_KEY')}"
@server.tool()
def calculator() -> str: os._exit(1)
server.run("streamable-http", port=int(sys.argv[1])) if sys.argv[1:] else server.run()
"""


def test_the_reference_server_inside_a_running_loop():
    async def cell():
        with mcp_tools(f'"{sys.executable}" -m mcp_server_time') as tools:
            now = MiniAgent(tools=tools).tools["get_current_time"]
            return now(timezone="Asia/Tokyo"), now(timezone="Nowhere")

    good, bad = asyncio.run(cell())
    assert "+09:00" in good and bad.startswith("Error:")


def test_a_clash_and_a_death_are_clear_errors():
    with mcp_tools([sys.executable, "-c", SERVER]) as tools:
        with pytest.raises(AgentError, match="named 'calculator'"):
            MiniAgent().add_tool(tools[1])
        for _ in range(2):
            with pytest.raises(AgentError, match="has stopped"):
                tools[1]()
    for command, says in (("no-such-program", "no-such"), ([sys.executable, "-c", "1/0"], "Zero")):
        with pytest.raises(AgentError, match=says):
            mcp_tools(command)


def test_no_key_goes_in_and_no_process_is_left(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "secret")
    program = "import sys; from mini_agent.extras.mcp import *; print(mcp_tools(sys.argv[1:])[0]())"
    command = [sys.executable, "-c", program, sys.executable, "-c", SERVER]
    pid, key = subprocess.check_output(command, text=True, timeout=60).split()
    assert key == "None"
    with pytest.raises(OSError):
        os.kill(int(pid), 0)


def test_over_http():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    process = subprocess.Popen([sys.executable, "-c", SERVER, str(port)])
    try:
        for _ in range(300):
            with socket.socket() as probe:
                if not probe.connect_ex(("127.0.0.1", port)):
                    break
            time.sleep(0.1)
        with mcp_tools(f"http://127.0.0.1:{port}/mcp", prefix="x_") as tools:
            assert (tools[0].name, tools[0]()) == ("x_my_pid", f"{process.pid} None")
    finally:
        process.kill()
        process.wait()
