"""Serves a WSGI app with aiohttp. The event loop waits for the clients, and threads run the app."""

import asyncio
import logging
import socket
import sys
from functools import lru_cache, partial
from io import BytesIO
from typing import Any
from urllib.parse import unquote_to_bytes
from wsgiref.types import WSGIApplication, WSGIEnvironment

from aiohttp import StreamReader, web
from aiohttp.http import HttpProcessingError

from toolhost.web.server.bodies import RequestBody, StreamedBody
from toolhost.web.server.endpoint import BACKLOG
from toolhost.web.server.threads import Threads

logger = logging.getLogger(__name__)
# Anyone can send a malformed request, and its sender gets a 400 that says what is wrong.
logger.addFilter(lambda record: not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError)))

SMALL_BYTES = 100_000
"""A body up to this size is received before the app is called. A larger one waits until the app reads it."""
MAX_LINE_BYTES = 32 * 1024
"""Of a request's address, and of each header."""

Answer = tuple[str, list[tuple[str, str]], bytes | StreamedBody]


class WsgiServer:
    def __init__(self, app: WSGIApplication, threads: int, client_seconds: float) -> None:
        self._app = app
        self._client_seconds = client_seconds
        self._loop = asyncio.get_running_loop()
        self._threads = Threads(threads)
        self._awaited: set[RequestBody] = set()
        self._in_hand: set[StreamReader] = set()
        self._is_stopping = False

    async def start(self, listener: socket.socket, stop_seconds: float) -> None:
        self._address = listener.getsockname()
        server = web.Server(
            self._handle,
            logger=logger,
            access_log=None,
            # This also limits the wait for a request's head.
            keepalive_timeout=self._client_seconds,
            lingering_time=min(self._client_seconds, 5),
            max_line_size=MAX_LINE_BYTES,
            max_field_size=MAX_LINE_BYTES,
            auto_decompress=False,
        )
        self._runner = web.ServerRunner(server, shutdown_timeout=stop_seconds)
        await self._runner.setup()
        self._site = web.SockSite(self._runner, listener, backlog=BACKLOG)
        await self._site.start()

    async def stop(self) -> None:
        """Takes no more connections, and returns when the requests in hand are answered."""
        self._is_stopping = True
        await self._site.stop()
        # From its cleanup on, aiohttp reads nothing.
        while not all(body.is_eof() for body in self._in_hand):
            await asyncio.sleep(0.05)
        await self._runner.cleanup()

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        environ, content = self._environ(request), request.content
        self._in_hand.add(content)
        try:
            if content.is_eof() and not content.exception():
                environ["wsgi.input"] = BytesIO(content.read_nowait())
            else:
                body = environ["wsgi.input"] = RequestBody(request, self._client_seconds, self._awaited)
                if int(environ.get("CONTENT_LENGTH", sys.maxsize)) <= SMALL_BYTES:
                    await body.receive()
            answer: asyncio.Future[Answer] = self._loop.create_future()
            self._threads.run(partial(self._call_app, request, environ, answer))
            return await self._respond(request, *await answer)
        finally:
            self._in_hand.discard(content)

    def _environ(self, request: web.BaseRequest) -> WSGIEnvironment:
        url = request.rel_url
        environ: WSGIEnvironment = {
            "REQUEST_METHOD": request.method,
            "SCRIPT_NAME": "",
            "PATH_INFO": unquote_to_bytes(_as_sent(url.raw_path)).decode("latin-1"),
            "QUERY_STRING": _as_sent(url.raw_query_string).decode("latin-1"),
            "SERVER_NAME": self._address[0],
            "SERVER_PORT": str(self._address[1]),
            "SERVER_PROTOCOL": f"HTTP/1.{request.version.minor}",
            "REMOTE_ADDR": request.remote,
            "wsgi.version": (1, 0),
            "wsgi.url_scheme": "http",
            "wsgi.input_terminated": True,
            "wsgi.errors": sys.stderr,
            "wsgi.multithread": True,
            "wsgi.multiprocess": True,
            "wsgi.run_once": False,
        }
        for name, raw_value in request.raw_headers:
            if key := _key_of(name):
                value = raw_value.decode("latin-1")
                if key in environ:
                    value = f"{environ[key]}{';' if key == 'HTTP_COOKIE' else ','} {value}"
                environ[key] = value
        if length := environ.get("CONTENT_LENGTH"):
            # aiohttp takes any number of leading zeros, and `int` at most 4,300 digits.
            environ["CONTENT_LENGTH"] = length.strip().lstrip("0") or "0"
        return environ

    def _call_app(
        self, request: web.BaseRequest, environ: WSGIEnvironment, answer: asyncio.Future[Answer]
    ) -> None:
        hand_over = self._loop.call_soon_threadsafe
        head: list[Any] = []
        stream = None
        try:
            chunks = self._app(environ, lambda *given: head.extend(given))  # type: ignore[arg-type]
            try:
                status, headers = head
                if isinstance(chunks, list) or any(name == "Content-Length" for name, _ in headers):
                    content = b"".join(chunks)
                else:
                    stream = StreamedBody(request, self._loop)
                    hand_over(answer.set_result, (status, headers, stream))
                    stream.fill(chunks)
            finally:
                if hasattr(chunks, "close"):
                    chunks.close()
        except BaseException:
            logger.exception("An answer failed")
            status, headers, content = "500", [], b""
        if stream:
            stream.end()
        else:
            hand_over(answer.set_result, (status, headers, content))

    async def _respond(
        self,
        request: web.BaseRequest,
        status: str,
        headers: list[tuple[str, str]],
        content: bytes | StreamedBody,
    ) -> web.StreamResponse:
        code, headers = int(status[:3]), [*headers, ("Server", "toolhost")]
        if isinstance(content, bytes):
            response: web.StreamResponse = web.Response(status=code, headers=headers, body=content)
        else:
            response = web.StreamResponse(status=code, headers=headers)
        if transport := request.transport:
            # aiohttp then waits until the kernel has the last byte, so a stop cannot cut an answer short.
            transport.set_write_buffer_limits(0)
        if self._is_stopping or not request.content.is_eof():
            response.force_close()
        if isinstance(content, StreamedBody):
            await content.send(response)
        return response


@lru_cache(maxsize=256)
def _key_of(header: bytes) -> str | None:
    # X_Forwarded_For would pass a proxy, and then pass for X-Forwarded-For.
    if b"_" in header:
        return None
    name = header.decode().upper().replace("-", "_")
    return name if name in ("CONTENT_TYPE", "CONTENT_LENGTH") else f"HTTP_{name}"


def _as_sent(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
