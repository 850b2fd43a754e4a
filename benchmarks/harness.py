"""What the benchmarks share: an environment for each peer, and a scripted loopback server."""

import json
import os
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from pathlib import Path

HERE = Path(__file__).parent
PEERS = {
    "smolagents": ["smolagents[openai]", "python-dotenv"],
    "openai_agents": ["openai-agents", "python-dotenv"],
    "pydantic_ai": ["pydantic-ai-slim[openai]"],
    "langchain": ["langchain", "langchain-openai"],
    "agno": ["agno", "openai"],
}
os.environ |= {
    "AGNO_TELEMETRY": "false",
    "LANGSMITH_TRACING": "false",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
}


def python_for(name):
    """Return the Python of an environment that has only this contender, made with uv."""
    folder = HERE / ".peers" / name
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    subprocess.run(
        ["uv", "venv", "-q", "--allow-existing", "-p", sys.executable, folder], check=True
    )
    packages = PEERS.get(name) or ["--reinstall-package", "mini-agent", HERE.parent]
    subprocess.run(
        ["uv", "pip", "install", "-q", "--compile-bytecode", "-p", python, *packages], check=True
    )
    return python


class Handler(BaseHTTPRequestHandler):
    """POST /STEPS/... asks for a tool STEPS - 1 times, then answers. /words/N streams N words."""

    protocol_version = "HTTP/1.1"
    serial = count()
    step = 0

    def do_POST(self):
        self.connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        request = self.rfile.read(int(self.headers["Content-Length"]))
        _, first, second, *_ = self.path.split("/")
        body = self.stream(int(second)) if first == "words" else self.reply(int(first), request)
        head = f"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
        self.wfile.write(f"{head}\r\n\r\n{body}".encode())

    def stream(self, words):
        choices = [{"delta": {"content": "word "}}] * words + [{"finish_reason": "stop"}]
        return "".join(f"data: {json.dumps({'choices': [choice]})}\n\n" for choice in choices)

    def reply(self, steps, request):
        Handler.step, serial = (Handler.step + 1) % steps, next(self.serial)
        name, arguments = "add", {"a": serial, "b": 1}
        if not Handler.step:  # smolagents ends a run by calling a tool.
            name, arguments = "final_answer", {"answer": "done"}
        message = {"role": "assistant", "content": "done"}
        if name.encode() in request and (Handler.step or name == "final_answer"):
            function = {"name": name, "arguments": json.dumps(arguments)}
            calls = [{"id": f"call_{serial}", "type": "function", "function": function}]
            message |= {"content": None, "tool_calls": calls}
        choice = {
            "index": 0,
            "message": message,
            "finish_reason": "stop" if message["content"] else "tool_calls",
        }
        usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
        about = {"id": f"r{serial}", "object": "chat.completion", "created": 1, "model": "m"}
        return json.dumps({**about, "choices": [choice], "usage": usage})


def serve():
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"
