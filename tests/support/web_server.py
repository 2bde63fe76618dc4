"""A real HTTP server on loopback whose answers a test scripts."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: Message
    body: bytes
    client_port: int

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Reply:
    """`body` is bytes, text, a JSON value, or an iterator of bytes to stream."""

    body: object = b""
    status: int = 200
    headers: dict = field(default_factory=dict)


class WebServer(ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 1024

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.requests = []
        self.routes = {}

    def on(self, path, answer):
        """`answer` is a Reply, a body, or a function of a Request giving one. The path "*" takes the rest."""
        self.routes[path] = answer
        return self.url + path

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        # Tests of limits hang up on purpose.
        with suppress(ConnectionError):
            super().handle()

    def answer(self):
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(
            self.command, url.path, parse_qs(url.query), self.headers, body, self.client_address[1]
        )
        self.server.requests.append(request)
        routes = self.server.routes
        answer = routes.get(url.path, routes.get("*", Reply("No such route", 404)))
        answer = answer(request) if callable(answer) else answer
        self.send(answer if isinstance(answer, Reply) else Reply(answer))

    def send(self, reply):
        body, headers = reply.body, dict(reply.headers)
        if isinstance(body, dict | list):
            body = json.dumps(body)
            headers.setdefault("Content-Type", "application/json")
        if isinstance(body, str):
            body = body.encode()
        if isinstance(body, bytes):
            headers.setdefault("Content-Length", len(body))
            body = [body]
        else:
            headers["Connection"] = "close"
        self.send_response(reply.status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        for piece in body:
            self.wfile.write(piece)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = do_HEAD = answer  # noqa: N815

    def log_message(self, *_):
        pass
