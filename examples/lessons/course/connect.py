"""Gives lesson 1 a real `openai` client and a real server, with no key needed.

With a key you would write `client = OpenAI()`. This points the same class at your provider if you
have set one, and else at llama.cpp's server, running the local model on this machine.
"""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

from openai import DefaultHttpxClient, OpenAI

from mini_agent import Model, OpenAILLM
from mini_agent.extras.local import bare_model, default_name, is_local

from . import LeftRecording, is_live, lesson_model, plain_model


def connect() -> tuple[OpenAI, dict[str, Any]]:
    """Return the client, and the options that name the model."""
    name = default_name()
    if not is_live():
        url, key = serve(lesson_model(make=plain_model)), "none"
    elif is_local(name):
        local = bare_model(name.partition(":")[2])
        url, key = local.url, local.key
    else:
        server = OpenAILLM(name).connection.open()
        # OpenAI's newer models take tools here only if they do not reason.
        no_reasoning = {"reasoning_effort": "none"} if server.refused else {}
        return server.client, {"model": server.model, **no_reasoning}
    direct = DefaultHttpxClient(trust_env=False)  # Never through a proxy.
    client = OpenAI(base_url=url, api_key=key, http_client=direct)
    return client, {"model": "local", "temperature": 0}


def serve(recording: Model) -> str:
    """Put a recording behind a server on this machine, and return its address."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            try:
                reply = recording(**request)
                message = {key: reply.get(key) for key in ("role", "content", "tool_calls")}
                status, body = 200, json.dumps({"choices": [{"message": message}]})
            except LeftRecording as left:
                status, body = 400, json.dumps({"error": {"message": " ".join(str(left).split())}})
            self.send_response_only(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(body.encode())

    server = HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"
