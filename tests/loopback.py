"""A Chat Completions server on loopback that refuses what real providers refuse."""

import json
import re
import socket
import threading
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

FIELDS = {"role", "content", "tool_calls", "tool_call_id"}


def completion(content=None, calls=None, finish=None, **fields):
    message = {"role": "assistant", "content": content, **fields}
    if calls:
        message["tool_calls"] = calls
    finish = ("tool_calls" if calls else "stop") if finish is None else finish
    usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}
    return {
        "model": "m",
        "choices": [{"message": message, "finish_reason": finish}],
        "usage": usage,
    }


def tool_call(name, arguments, id="call_1"):
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return {"id": id, "type": "function", "function": {"name": name, "arguments": text}}


def calling(name, id="call_1", /, **arguments):
    return completion(calls=[tool_call(name, arguments, id)])


def failure(status, message, **fields):
    return status, {"error": {"message": message, **fields}}


def step(answer=None, name=None, **arguments):
    """A reply in react's format."""
    action = {"name": name, "arguments": arguments} if name else {"answer": answer}
    return json.dumps({"thought": "thinking", "action": action})


def events(*deltas, finish="stop"):
    chunks = [{"choices": [{"delta": delta, "finish_reason": None}]} for delta in deltas]
    if finish is not None:
        chunks.append({"choices": [{"delta": {}, "finish_reason": finish}]})
    return 200, "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks)


def as_events(body):
    choice = body["choices"][0]
    message = dict(choice["message"])
    text, calls = message.pop("content") or "", message.pop("tool_calls", [])
    deltas = [message, *({"content": text[at : at + 3]} for at in range(0, len(text), 3))]
    deltas += [{"tool_calls": [{"index": index, **call}]} for index, call in enumerate(calls)]
    usage = json.dumps({"choices": [], "usage": body["usage"]})
    return f"{events(*deltas, finish=choice['finish_reason'])[1]}data: {usage}\n\ndata: [DONE]\n\n"


def check_strict(schema, root=True):
    assert not root or (schema.get("type") == "object" and "anyOf" not in schema), "root"
    assert not {"minimum", "maximum", "maxItems", "default", "oneOf"} & set(schema), "keyword"
    assert {"type", "anyOf"} & set(schema), "no type"
    if schema.get("type") == "object":
        assert schema["additionalProperties"] is False, "open object"
        assert set(schema["required"]) == set(schema["properties"]), "optional key"
    items = [schema["items"]] if "items" in schema else []
    for child in [*schema.get("properties", {}).values(), *schema.get("anyOf", []), *items]:
        check_strict(child, root=False)


def check(request, private=(), ids=r".+"):
    """Every rule of every provider at once."""
    assert None not in request.values() and request.get("tools") != [], "null or empty field"
    for tool in request.get("tools", []):
        assert re.fullmatch(r"[A-Za-z0-9_-]{1,64}", tool["function"]["name"]), "tool name"
    if (form := request.get("response_format", {}).get("json_schema", {})).get("strict"):
        check_strict(form["schema"])
    waiting, seen, previous = [], set(), "system"
    for message in request["messages"]:
        role = message["role"]
        assert set(message) <= FIELDS | set(private), f"unknown field in {message}"
        assert None not in message.values(), "null in a message"
        assert message.get("content") or message.get("tool_calls"), "empty message"
        if role == "tool":
            assert waiting and waiting.pop(0) == message["tool_call_id"], "result without a call"
        else:
            assert not waiting, "call without a result"
        may_follow = {"system": "system", "user": "system assistant", "assistant": "user tool"}
        assert previous in may_follow.get(role, previous), f"{role} after {previous}"
        for call in message.get("tool_calls", []):
            assert set(call) <= {"id", "type", "function", *private}, "unknown field in a call"
            assert call["type"] == "function" and call["function"]["name"], "call shape"
            assert re.fullmatch(ids, call["id"]) and call["id"] not in seen, "call id"
            assert isinstance(json.loads(call["function"]["arguments"]), dict), "arguments"
            seen.add(call["id"])
            waiting.append(call["id"])
        previous = role
    assert not waiting and previous in ("user", "tool"), "nothing to reply to"


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        server = self.server
        self.connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.requests.append(request)
        server.headers.append({name.lower(): value for name, value in self.headers.items()})
        server.paths.append(self.path)
        try:
            server.check(request)
            reply = server.replies.popleft() if server.replies else server.otherwise
        except (AssertionError, ValueError, KeyError) as error:
            server.refused.append((str(error), request))
            reply = failure(400, f"malformed request: {error}")
        reply = reply(request) if callable(reply) else reply
        reply = completion(reply) if isinstance(reply, str) else reply
        if isinstance(reply, dict):
            reply = 200, as_events(reply) if request.get("stream") else reply
        status, body = reply
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        self.send_header(
            "Content-Type", "text/html" if isinstance(body, str) else "application/json"
        )
        self.send_header("Content-Length", str(len(data)))
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(data)

    def do_GET(self):
        page = self.server.pages.get(self.path)
        data = json.dumps(page).encode()
        self.send_response(200 if page else 404)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass


class Server(ThreadingHTTPServer):
    """A reply is a string, a completion, (status, body), or a function of the request."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.replies, self.requests, self.headers, self.refused = deque(), [], [], []
        self.paths = []
        self.pages = {}  # What a GET finds, by path.
        self.check, self.otherwise = check, failure(400, "the script ran out")
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def play(self, *replies):
        self.replies.extend(replies)

    def handle_error(self, request, address):
        pass  # A client that hangs up is part of some tests.

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()
