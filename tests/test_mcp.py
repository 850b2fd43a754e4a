import asyncio
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import psutil
import pytest

from mini_agent import AgentError, MiniAgent
from mini_agent.extras.mcp import mcp_tools

SERVER = """
import os, sys
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
server = MCPServer("test")
@server.tool(name="my.pid")
def pid() -> str: return f"{os.getpid()} {os.environ.get('OPENAI_API_KEY')}"
@server.tool()
def calculator() -> str: os._exit(1)
@server.tool()
def token(ctx: Context) -> str: return ctx.request_context.request.headers["authorization"]
@server.tool()
def fruit() -> list[str]: return ["fig", "7"]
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


def test_a_list_reaches_the_model_once():
    with mcp_tools([sys.executable, "-c", SERVER]) as tools:
        assert tools[3]() == "fig\n7"


def test_no_key_goes_in_and_no_process_is_left(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "secret")
    program = "import sys; from mini_agent.extras.mcp import *; print(mcp_tools(sys.argv[1:])[0]())"
    command = [sys.executable, "-c", program, sys.executable, "-c", SERVER]
    pid, key = subprocess.check_output(command, text=True, timeout=60).split()
    assert key == "None" and not psutil.pid_exists(int(pid))


RAW_SERVER = r"""
import json, sys
def tool(name, **fields):
    return {"name": name, "inputSchema": {"type": "object", "properties": fields}}
PAGES = {
    None: {"nextCursor": "", "tools": [
        tool("odd", a={"type": "string", "pattern": "^\\p{L}+$"}, b={"enum": []}),
        tool("worse", a={"type": "string", "minLength": "many"}),
        tool("x" * 127 + "a"), tool("x" * 127 + "b")]},
    "": {"tools": [tool("data"), tool("refuse")]},
}
LINK = {"type": "resource_link", "name": "report", "uri": "file:///report.csv"}
for line in sys.stdin:
    request = json.loads(line)
    params, method = request.get("params") or {}, request["method"]
    reply = {"error": {"code": -32602, "message": "Invalid arguments"}}
    if method == "initialize":
        about = {"protocolVersion": "2025-06-18", "serverInfo": {"name": "raw", "version": "1"}}
        reply = {"result": {**about, "capabilities": {"tools": {}}}}
    elif method == "tools/list":
        reply = {"result": PAGES[params.get("cursor")]}
    elif method == "tools/call" and params["name"] != "refuse":
        content = [{"type": "text", "text": params["name"][-1]}, LINK]
        reply = {"result": {"content": content, "structuredContent": {"rows": [7]}}}
    elif method != "tools/call":
        reply["error"]["code"] = -32601
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
"""


def test_odd_but_valid_servers():
    with mcp_tools([sys.executable, "-c", RAW_SERVER]) as tools:
        odd, worse, first, second, data, refuse = tools
        assert odd(a="é")[0] + worse(a="1")[0] + first()[0] + second()[0] == "deab"
        assert data() == 'a\nreport: file:///report.csv\n{"rows": [7]}'
        assert refuse() == "Error: Invalid arguments" and len(MiniAgent(tools=tools).tools) == 6


@contextmanager
def serving(port):
    with subprocess.Popen([sys.executable, "-c", SERVER, str(port)]) as process:
        try:
            for _ in range(600):
                with socket.socket() as probe:
                    if not probe.connect_ex(("127.0.0.1", port)):
                        break
                time.sleep(0.1)
            yield process.pid
        finally:
            process.kill()


def test_over_http():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with serving(port) as pid:
        tools = mcp_tools(f"http://127.0.0.1:{port}/mcp", prefix="x_", token="token-0123456789")
        assert (tools[0].name, tools[0]()) == ("x_my_pid", f"{pid} None")
        assert tools[2]() == "Bearer token-0123456789"
    with pytest.raises(AgentError, match="has stopped"):
        tools[0]()
    with tools:
        for _restart in range(2):
            with serving(port) as pid:
                assert tools[0]() == f"{pid} None"
