"""Use the tools of any MCP (Model Context Protocol) server.

    with mcp_tools("python -m mcp_server_time") as tools:
        MiniAgent(tools=tools).run("What time is it in Tokyo?")

An MCP server lists its tools as a name, a description and a JSON Schema, which is what a Tool
is. Only the function differs: it sends the call to another process. The official SDK is async,
so it gets an event loop in a thread of its own, which also works inside a notebook.
"""

import atexit
import json
import os
import re
import shlex
import tempfile
import threading
from contextlib import AbstractContextManager, ExitStack, suppress
from functools import partial
from typing import Any

from ..agent import LOOPBACK, AgentError, Json, Tool, failure, hide_keys, learn_key, portable_id
from ._shared.json_text import dumps
from ._shared.optional import needs

with needs("mcp"):
    import httpx2
    import mcp
    from anyio.from_thread import start_blocking_portal
    from mcp.client.streamable_http import streamable_http_client
    from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError

Where = str | list[str]  # A URL, or a command: as one line, or as its words.
MAX_PAGES, STOPPED = 1000, "The MCP server failed or has stopped"


def mcp_tools(
    server: Where, prefix: str = "", env: Any = None, timeout: float = 60, token: str | None = None
) -> "Toolbox":
    """Connect to a URL, which gets `token`, or start a command, which gets the dict `env`."""
    tools = Toolbox(server, env, timeout, token)
    for remote in tools.connect():
        name = re.sub(r"[^A-Za-z0-9_-]", "_", prefix + remote.name)
        if len(name) > 64 or any(tool.name == name for tool in tools):  # Providers allow only 64.
            name = f"{name[:54]}_{portable_id(remote.name)}"
        about, call = remote.description or "", partial(tools.call, remote.name)
        try:
            tools.append(Tool(name, about, remote.input_schema, call))
        except Exception:  # A schema that we cannot check by. The server checks arguments anyway.
            tools.append(Tool(name, about, {}, call))
            tools[-1].parameters = remote.input_schema
        tools[-1].source = f"MCP server {server}"
    return tools


class Toolbox(list[Tool], AbstractContextManager["Toolbox"]):
    """A server's tools. The connection ends with `close()`, a `with` block, or the program."""

    def __init__(self, server: Any, env: Json | None, timeout: float, token: str | None) -> None:
        self.over_http = str(server).startswith(("http://", "https://"))
        if isinstance(server, str) and not self.over_http:
            server = shlex.split(server.replace("\\", "\\\\") if os.name == "nt" else server)
        self.server, self.env, self.timeout, self.token = server, env, timeout, token
        self.resources, self.lock, self.closed = ExitStack(), threading.Lock(), False
        learn_key(token or "")
        atexit.register(self.close)

    def connect(self) -> list[Any]:
        """Start a new session, and return the server's descriptions of its tools."""
        self.resources.close()
        enter = self.resources.enter_context
        enter(suppress(Exception))  # For when all below is closed: a dead server can't say goodbye.
        log = enter(tempfile.TemporaryFile("w+", errors="replace"))  # noqa: SIM115
        try:
            self.portal = enter(start_blocking_portal())
            options: Any = {"read_timeout_seconds": self.timeout, "validate_tool_results": False}
            self.client = mcp.Client(self.transport(log), **options)
            enter(self.portal.wrap_async_context_manager(self.client))
            pages = [self.portal.call(self.client.list_tools)]
            while (cursor := pages[-1].next_cursor) is not None:  # Even "" means "there is more".
                if len(pages) == MAX_PAGES:
                    raise ValueError(f"its list of tools has more than {MAX_PAGES:,} pages")
                pages.append(self.portal.call(partial(self.client.list_tools, cursor=cursor)))
        except Exception as error:
            log.seek(0)
            last_words = log.read().strip().rpartition("\n")[2]
            self.resources.close()
            what = STOPPED if self.over_http else f"{STOPPED} ({self.server[0]})"
            raise AgentError(hide_keys(f"{what}: {cause(error)}. {last_words}")) from None
        self.lost = False
        return [remote for page in pages for remote in page.tools]

    def transport(self, log: Any) -> Any:
        if not self.over_http:
            program, *arguments = self.server
            command = mcp.StdioServerParameters(command=program, args=arguments, env=self.env)
            return mcp.stdio_client(command, errlog=log)
        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        by_proxy, timeout = not LOOPBACK.match(self.server), httpx2.Timeout(30, read=None)
        http = httpx2.AsyncClient(headers=headers, timeout=timeout, trust_env=by_proxy)
        self.resources.callback(self.portal.call, http.aclose)
        return streamable_http_client(self.server, http_client=http)

    def call(self, name: str, second_try: bool = False, /, **arguments: Any) -> Any:
        """Have the server run one tool, and return its result as text."""
        with self.lock:
            if self.lost and self.over_http and not self.closed:
                self.connect()
        try:
            result = self.portal.call(self.client.call_tool, name, arguments)
        except Exception as error:
            if isinstance(error, SessionNotFoundError) and not second_try:
                self.lost = True  # It has restarted, and ran nothing. So it is safe to ask again.
                return self.call(name, True, **arguments)
            if isinstance(error, MCPError) and not isinstance(error, ConnectionClosedError):
                return failure(str(error))  # It is alive, and says no: wrong arguments, say.
            self.lost = True  # The call may have run, so it is not sent again. The next reconnects.
            raise AgentError(hide_keys(f"{STOPPED}: {cause(error)}.")) from None
        texts, data = [as_text(part) for part in result.content], result.structured_content
        if data is not None and not is_repeated(data, texts):
            texts.append(dumps(data))
        return failure("\n".join(texts)) if result.is_error else "\n".join(texts)

    def __exit__(self, *error: object) -> None:
        self.closed = True
        self.resources.close()

    close = __exit__


def as_text(part: Any) -> str:
    if part.type == "resource_link":
        return f"{part.name}: {part.uri} {part.description or ''}".strip()
    return getattr(getattr(part, "resource", part), "text", f"[{part.type} content, not shown]")


def is_repeated(data: Any, texts: list[str]) -> bool:
    """Many servers send a result twice: as data, and as one text or as a text for each item."""
    said = list(map(as_value, texts))
    # 5 often comes as {"result": 5}.
    value = next(iter(data.values())) if isinstance(data, dict) and len(data) == 1 else data
    items = list(map(as_value, value)) if value and isinstance(value, list) else None
    return data in said or as_value(value) in said or items == said


def as_value(text: Any) -> Any:
    with suppress(ValueError, TypeError, RecursionError):
        return json.loads(text)
    return text


def cause(error: BaseException) -> str:
    if isinstance(error, BaseExceptionGroup):
        return cause(error.exceptions[0])
    return str(error) or type(error).__name__
