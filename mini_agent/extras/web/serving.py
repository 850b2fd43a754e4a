"""Keep the page to its own visitors, and keep their browsers to the page. This is plumbing."""

import re
from pathlib import Path
from typing import Any

import gradio as gr
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.responses import Response

from ...agent import LOOPBACK, Json, in_notebook

# Gradio can also serve files and fetch addresses. Only the routes that the page uses are open.
UNUSED = re.compile(r"/gradio_api/(?!queue/|heartbeat/|upload|startup-events|info|app_id)")
ONLY_OURS = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'self'"
NOTEBOOKS = " localhost:* 127.0.0.1:* vscode-webview: vscode-file:"  # They show it in a frame.


def launch_settings(app: gr.Blocks) -> Json:
    async def guard(request: Any, serve: Any) -> Any:
        host = request.headers.get("host", "")
        # Another site can point a name of its own at 127.0.0.1, so the name is checked too.
        nearby = all(LOOPBACK.match(f"http://{each}") for each in (host, request.client.host))
        foreign = request.headers.get("origin", host).split("://")[-1] != host
        if foreign or UNUSED.match(request.scope["path"]) or not (nearby or app.auth):
            return Response("Refused. To share this page, give launch() a password.", 403)
        response = await serve(request)
        frames = NOTEBOOKS if in_notebook() else ""
        response.headers["Content-Security-Policy"] = ONLY_OURS + frames
        return response

    settings: Json = {"app_kwargs": {"middleware": [Middleware(BaseHTTPMiddleware, guard)]}}
    settings |= {"server_name": "127.0.0.1", "max_file_size": "200mb", "footer_links": []}
    settings |= dict.fromkeys(["share", "ssr_mode", "run_history", "enable_monitoring"], False)
    settings |= {"head_paths": Path(__file__).with_name("head.html"), "height": 760}
    return settings | {"theme": gr.themes.Base(font=["system-ui"], font_mono=["monospace"])}
