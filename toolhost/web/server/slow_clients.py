"""Keeps slow clients from holding the server's threads. Granian limits only the wait for a request's head."""

from __future__ import annotations

import socket
import time
from collections.abc import Iterable, Iterator
from threading import Thread
from typing import Any
from wsgiref.types import InputStream, StartResponse, WSGIApplication, WSGIEnvironment

from werkzeug.exceptions import ClientDisconnected, RequestTimeout

from toolhost.limits import MB

SMALL_BODY_BYTES = 64_000
MAX_UNTIMED_READS = 16
CROWD = 64
"""When more bodies than this are awaited, each further one gets a tenth of the time."""


class SlowClientGuard:
    def __init__(self, app: WSGIApplication, seconds: float) -> None:
        self._app = app
        self.seconds = seconds
        self.untimed: set[_Body] = set()
        self.timed: set[_Body] = set()

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        body = environ["wsgi.input"] = _Body(self, environ)
        head: list[Any] = []
        chunks = self._app(environ, lambda *given: head.extend(given))  # type: ignore[arg-type]
        status, headers = head
        if environ["REQUEST_METHOD"] == "HEAD" or not any(name == "Content-Length" for name, _ in headers):
            start_response(status, headers)
            return chunks

        # Granian sends a list by itself, while an iterator's thread waits for the client to read.
        try:
            content = b"".join(chunks)
        finally:
            if hasattr(chunks, "close"):
                chunks.close()
        if body.is_abandoned:
            # An answer that falls short is the one way to have Granian hang up, which ends the waiting read.
            start_response(status, [("Content-Length", str(len(content) + 1)), ("Connection", "close")])
            return _with_time_to_send(content)
        start_response(status, headers)
        return [content]


def _with_time_to_send(content: bytes) -> Iterator[bytes]:
    yield content
    time.sleep(0.1)


class _Body:
    """A request's body. It gets the guard's seconds, and as many again for each MB that arrives."""

    __slots__ = ("_guard", "_is_routine", "_length", "_read", "_stream", "_waited", "is_abandoned")

    def __init__(self, guard: SlowClientGuard, environ: WSGIEnvironment) -> None:
        self._guard = guard
        self._stream: InputStream = environ["wsgi.input"]
        self._length = int(environ.get("CONTENT_LENGTH") or 0)
        self._is_routine = 0 < self._length <= SMALL_BODY_BYTES and "HTTP_AUTHORIZATION" in environ
        self._read = 0
        self._waited = 0.0
        self.is_abandoned = False

    def read(self, size: int = -1) -> bytes:
        if self._read == self._length > 0:
            return b""
        guard = self._guard
        # A timed read takes a thread of its own, which would add a tenth to a trivial run.
        is_untimed = self._is_routine and len(guard.untimed) < MAX_UNTIMED_READS
        readers = guard.untimed if is_untimed else guard.timed
        readers.add(self)
        try:
            data = self._stream.read(size) if is_untimed else self._read_in_time(size)
        finally:
            readers.discard(self)
        self._read += len(data)
        if size and not data and self._read < self._length:
            # Granian reports a broken connection as the end, and half a document would be stored as whole.
            raise ClientDisconnected("The request's body ended early.")
        return data

    def _read_in_time(self, size: int) -> bytes:
        allowed = self._guard.seconds * (1 + self._read / MB) / (10 if len(self._guard.timed) > CROWD else 1)
        arrived: list[bytes] = []
        if not self.is_abandoned:
            started = time.monotonic()
            reader = Thread(target=lambda: arrived.append(self._stream.read(size)), daemon=True)
            reader.start()
            reader.join(allowed - self._waited)
            self._waited += time.monotonic() - started
        if not arrived:
            self.is_abandoned = True
            raise RequestTimeout("The request's body came too slowly.")
        return arrived[0]


def drop_stalled_connections(listener: socket.socket, seconds: float) -> None:
    """Has the kernel close the connections of clients that have vanished or stopped reading."""
    if hasattr(socket, "TCP_USER_TIMEOUT"):
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, max(1, int(seconds)))
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, int(seconds * 1000))
