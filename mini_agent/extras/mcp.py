"""Use the tools of any MCP (Model Context Protocol) server.

    with mcp_tools("python -m mcp_server_time") as tools:
        MiniAgent(tools=tools).run("What time is it in Tokyo?")

An MCP server lists its tools as a name, a description and a JSON Schema, which is what a Tool
is. Only the function differs: it sends the call to another process. The official SDK is async,
so it gets an event loop in a thread of its own, which also works inside a notebook.
"""

import atexit
import os
import re
import shlex
import tempfile
from contextlib import ExitStack, suppress
from typing import Any, Self

from ..agent import AgentError, Tool, hide_keys
from . import needs

with needs("mcp"):
    import mcp
    from anyio.from_thread import start_blocking_portal
    from mcp.client.stdio import stdio_client


class Toolbox(list[Tool]):
    """A server's tools. The connection ends with `close()`, a `with` block, or the program."""

    def __init__(self) -> None:
        self.resources = ExitStack()
        atexit.register(self.close)

    def close(self) -> None:
        with suppress(Exception):  # A server that has died cannot say goodbye.
            self.resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def mcp_tools(
    server: str | list[str],
    prefix: str = "",
    env: dict[str, str] | None = None,
    timeout: float = 60,
) -> Toolbox:
    """Connect to a URL, or start a command, which gets `env` but none of your API keys."""
    tools = Toolbox()
    enter = tools.resources.enter_context
    log = enter(tempfile.TemporaryFile("w+", errors="replace"))  # noqa: SIM115
    try:
        target: Any = server
        if not str(server).startswith(("http://", "https://")):
            if isinstance(server, str):
                server = shlex.split(server.replace("\\", "\\\\") if os.name == "nt" else server)
            command = mcp.StdioServerParameters(command=server[0], args=server[1:], env=env)
            target = stdio_client(command, errlog=log)
        portal = enter(start_blocking_portal())
        client = mcp.Client(target, read_timeout_seconds=timeout)
        enter(portal.wrap_async_context_manager(client))
        pages = [portal.call(client.list_tools)]
        while cursor := pages[-1].next_cursor:
            pages.append(portal.call(lambda: client.list_tools(cursor=cursor)))
        for remote in (remote for page in pages for remote in page.tools):
            name = re.sub(r"[^A-Za-z0-9_-]", "_", prefix + remote.name)[:64]
            if any(tool.name == name for tool in tools):
                raise ValueError(f"two of its tools would both be named {name!r}")
            func = caller(portal, client, remote.name)
            tools.append(Tool(name, remote.description or "", remote.input_schema, func))
            tools[-1].source = f"MCP server {server}"
    except Exception as error:
        log.seek(0)
        last_words = log.read().strip().rpartition("\n")[2]
        tools.close()
        raise AgentError(
            hide_keys(f"The MCP server failed: {cause(error)}. {last_words}")
        ) from None
    return tools


def caller(portal: Any, client: mcp.Client, name: str) -> Any:
    def call(**arguments: Any) -> Any:
        try:
            result = portal.call(client.call_tool, name, arguments)
        except Exception as error:
            raise AgentError(f"The MCP server failed or has stopped: {cause(error)}.") from None
        text = "\n".join(map(as_text, result.content))
        return f"Error: {text}" if result.is_error else text or result.structured_content

    return call


def as_text(part: Any) -> str:
    return getattr(getattr(part, "resource", part), "text", f"[{part.type} content, not shown]")


def cause(error: BaseException) -> str:
    if isinstance(error, BaseExceptionGroup):
        return cause(error.exceptions[0])
    return str(error) or type(error).__name__
