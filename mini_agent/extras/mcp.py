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
import threading
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any, Self

from ..agent import AgentError, Tool, failure, hide_keys, json_object, learn_key, portable_id
from ._shared.optional import needs
from ._shared.schema import dumps

with needs("mcp"):
    import mcp
    from anyio.from_thread import start_blocking_portal
    from mcp.client.oauth import BearerAuth
    from mcp.client.stdio import stdio_client
    from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError

MAX_PAGES = 1000
STOPPED = "The MCP server failed or has stopped"


def mcp_tools(
    server: str | list[str],
    prefix: str = "",
    env: dict[str, str] | None = None,
    timeout: float = 60,
    token: str | None = None,
) -> "Toolbox":
    """Connect to a URL, which gets `token`, or start a command, which gets `env` but no keys."""
    tools = Toolbox(server, env, timeout, token)
    for remote in tools.connect():
        name = re.sub(r"[^A-Za-z0-9_-]", "_", prefix + remote.name)
        if len(name) > 64 or any(tool.name == name for tool in tools):  # Providers allow only 64.
            name = f"{name[:54]}_{portable_id(remote.name)}"
        describe = partial(
            Tool, name, remote.description or "", func=partial(tools.call, remote.name)
        )
        try:
            tools.append(describe(remote.input_schema))
        except Exception:  # A schema that we cannot check by. The server checks arguments anyway.
            tools.append(describe({}))
            tools[-1].parameters = remote.input_schema
        tools[-1].source = f"MCP server {server}"
    return tools


class Toolbox(list[Tool]):
    """A server's tools. The connection ends with `close()`, a `with` block, or the program."""

    def __init__(
        self, server: Any, env: dict[str, str] | None, timeout: float, token: str | None
    ) -> None:
        self.over_http = str(server).startswith(("http://", "https://"))
        if isinstance(server, str) and not self.over_http:
            server = shlex.split(server.replace("\\", "\\\\") if os.name == "nt" else server)
        self.server, self.env, self.timeout, self.token = server, env, timeout, token
        self.resources, self.lock, self.closed = ExitStack(), threading.Lock(), False
        learn_key(token or "")
        atexit.register(self.close)

    def connect(self) -> list[Any]:
        """Start a new session, and return the server's descriptions of its tools."""
        self.hang_up()
        enter = self.resources.enter_context
        log = enter(tempfile.TemporaryFile("w+", errors="replace"))  # noqa: SIM115
        try:
            target, options = self.server, dict[str, Any](read_timeout_seconds=self.timeout)
            if self.over_http:
                options["auth"] = BearerAuth(self.token) if self.token else None
            else:
                command = mcp.StdioServerParameters(
                    command=target[0], args=target[1:], env=self.env
                )
                target = stdio_client(command, errlog=log)
            self.portal = enter(start_blocking_portal())
            self.client = mcp.Client(target, validate_tool_results=False, **options)
            enter(self.portal.wrap_async_context_manager(self.client))
            pages = [self.portal.call(self.client.list_tools)]
            while (cursor := pages[-1].next_cursor) is not None:  # Even "" means "there is more".
                if len(pages) == MAX_PAGES:
                    raise ValueError(f"its list of tools has more than {MAX_PAGES:,} pages")
                pages.append(self.portal.call(partial(self.client.list_tools, cursor=cursor)))
        except Exception as error:
            log.seek(0)
            last_words = log.read().strip().rpartition("\n")[2]
            self.hang_up()
            raise AgentError(hide_keys(f"{STOPPED}: {cause(error)}. {last_words}")) from None
        self.lost = False
        return [remote for page in pages for remote in page.tools]

    def call(self, name: str, /, **arguments: Any) -> Any:
        try:
            try:
                return self.send(name, arguments)
            except SessionNotFoundError:  # It has restarted, and ran nothing. So this is safe.
                self.lost = True
                return self.send(name, arguments)
        except AgentError:
            raise
        except Exception as error:
            if isinstance(error, MCPError) and not isinstance(error, ConnectionClosedError):
                return failure(str(error))  # It is alive, and says no: wrong arguments, say.
            self.lost = True  # The call may have run, so it is not sent again. The next reconnects.
            raise AgentError(hide_keys(f"{STOPPED}: {cause(error)}.")) from None

    def send(self, name: str, arguments: dict[str, Any]) -> Any:
        with self.lock:
            if self.lost and self.over_http and not self.closed:
                self.connect()
        result = self.portal.call(self.client.call_tool, name, arguments)
        texts, data = [as_text(part) for part in result.content], result.structured_content
        if data is not None and not is_repeated(data, texts):
            texts.append(dumps(data))
        return failure("\n".join(texts)) if result.is_error else "\n".join(texts)

    def hang_up(self) -> None:
        with suppress(Exception):  # A server that has died cannot say goodbye.
            self.resources.close()

    def close(self) -> None:
        self.closed = True
        self.hang_up()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def as_text(part: Any) -> str:
    if part.type == "resource_link":
        return f"{part.name}: {part.uri} {part.description or ''}".strip()
    return getattr(getattr(part, "resource", part), "text", f"[{part.type} content, not shown]")


def is_repeated(data: Any, texts: list[str]) -> bool:
    """Many servers send a result twice: as text, and as data such as {"result": that text}."""
    values = list(data.values()) if isinstance(data, dict) else [data]
    return data in map(json_object, texts) or (len(values) == 1 and str(values[0]) in texts)


def cause(error: BaseException) -> str:
    if isinstance(error, BaseExceptionGroup):
        return cause(error.exceptions[0])
    return str(error) or type(error).__name__
