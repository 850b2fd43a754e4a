"""A Hugging Face hub on loopback, with as much of its API as a download needs."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = urlsplit(self.path).path
        self.server.asked.append(path)
        repo = "/".join(path.removeprefix("/api/models").split("/")[1:3])
        files, status = self.server.repos.get(repo), 200
        if files == "hang up":
            return
        if files is None:
            status, data = 403, b"{}"
        elif path.startswith("/api/"):
            entry = {"type": "file", "oid": "0"}
            listing = [entry | {"path": name, "size": len(files[name])} for name in files]
            data = json.dumps(listing).encode()
        else:
            data = files[path.partition("/resolve/main/")[2]]
        self.send_response(status)
        self.send_header("Content-Length", str(len(data)))
        self.send_header("ETag", f'"{hashlib.sha1(data).hexdigest()}"')
        self.send_header("X-Repo-Commit", "a" * 40)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else data)

    do_HEAD = do_GET

    def log_message(self, *arguments):
        pass


class Hub(ThreadingHTTPServer):
    """`repos` holds {file: bytes} for each, or "hang up". Any other repository is refused."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.repos, self.asked = f"http://127.0.0.1:{self.server_port}", {}, []
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()
