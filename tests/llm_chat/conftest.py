import json
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest


class FakeEndpoint(ThreadingHTTPServer):
    """`reply(prompt)` returns the answer's text, or a status with a body and perhaps headers."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.reply = lambda prompt: "1"
        self.requests = []

    @property
    def prompts(self):
        return [body["messages"][0]["content"] for _, body in self.requests]

    def handle_error(self, request, client_address):
        """A client that has timed out is no fault of the server."""


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.headers, body))
        reply = self.server.reply(body["messages"][0]["content"])
        if not isinstance(reply, tuple):
            usage = {"prompt_tokens": 7, "completion_tokens": 2}
            reply = 200, {"choices": [{"message": {"content": reply}}], "usage": usage}
        status, content, headers = (*reply, {})[:3]
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write((content if isinstance(content, str) else json.dumps(content)).encode())

    def do_CONNECT(self):
        self.server.requests.append((self.headers, None))
        self.send_error(502)

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with FakeEndpoint() as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def endpoint(empty_cache, monkeypatch):
    monkeypatch.delenv("BOLT_LLM_KEY", raising=False)
    with serving() as server:
        yield server


@pytest.fixture
def proxy(monkeypatch):
    """A second server, which every proxy variable names."""
    with serving() as server:
        for name in ("http_proxy", "https_proxy", "all_proxy"):
            monkeypatch.setenv(name, server.url.removesuffix("/v1"))
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        yield server
