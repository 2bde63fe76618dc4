"""One POST to /mcp. Another thread answers it, while the request's thread follows the call.

A bridge from WSGI to ASGI would block that thread, and so could not tell that the client has left.
"""

import asyncio
import logging
import sys
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from functools import cache, partial
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any

import anyio
from flask import Response
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS

from toolhost.db.base import now
from toolhost.errors import ToolhostError
from toolhost.stopping import StopSignal
from toolhost.web.endpoints.streams import KEEP_ALIVE, stream_response
from toolhost.web.mcp.call_request import CallRequest
from toolhost.web.mcp.cancellations import Cancellations
from toolhost.web.mcp.server import Call, ToolServer

CHECK_SECONDS = 0.5

# The SDK would log the start and the end of each request's manager.
logging.getLogger("mcp").setLevel(logging.WARNING)


class PostHandler:
    """Nothing outlives it, so any node can answer the next request."""

    def __init__(
        self,
        tools: ToolServer,
        cancellations: Cancellations,
        is_revoked: Callable[[], bool],
        headers: dict[str, str],
        body: bytes,
    ) -> None:
        """The names of `headers` are in lower case."""
        self._tools = tools
        self._cancellations = cancellations
        self._is_revoked = is_revoked
        self._started = now()
        self._stop = StopSignal()
        self._is_cancelled = False
        self._progress: SimpleQueue[str | None] = SimpleQueue()
        self._may_stream = "text/event-stream" in headers.get("accept", "")
        # It is the SDK that puts a run's span into the client's trace.
        self._call = None if tools.is_traced else CallRequest.read(headers, body)
        self._answer: Future[Response]
        if self._call:
            call = partial(tools.call, self._call.params, Call(self._stop, self._report))
            self._answer = _threads().submit(self._call.answer, call)
        else:
            self._answer = asyncio.run_coroutine_threadsafe(self._ask_the_sdk(headers, body), _loop())
        self._answer.add_done_callback(lambda _answer: self._progress.put(None))

    def response(self) -> Response:
        """Plain JSON, unless there is progress to send, a hang-up to notice, or the client has cancelled."""
        for event in self._events():
            if self._may_stream and (event != KEEP_ALIVE or self._leaving_cancels()):
                return stream_response(self._stream(event), self._close)
        # Who cancels often closes next. The SDK's client then drops a late event, but raises on late JSON.
        if self._may_stream and self._is_cancelled:
            return stream_response(self._stream(KEEP_ALIVE), self._close)
        return self._answer.result()

    def _stream(self, first: str) -> Iterator[str]:
        yield first
        yield from self._events()
        yield _event(self._answer.result().get_data(as_text=True))

    def _events(self) -> Iterator[str]:
        """Until the answer is there. Only a write shows that the client has left, hence the keep-alives."""
        checked = self._started
        while not (self._answer.done() and self._progress.empty()):
            try:
                if message := self._progress.get(timeout=CHECK_SECONDS):
                    yield _event(message)
            except Empty:
                yield KEEP_ALIVE
            if self._call and (now() - checked).total_seconds() >= CHECK_SECONDS:
                checked = now()
                self._stop_if_unwanted(self._call)

    def _stop_if_unwanted(self, call: CallRequest) -> None:
        # A database that is away for a moment must not cost the client its answer.
        with suppress(ToolhostError):
            if not self._leaving_cancels() and self._cancellations.has(call.id, since=self._started):
                self._is_cancelled = True
            if self._is_cancelled or self._is_revoked():
                self._stop.send()

    def _leaving_cancels(self) -> bool:
        """In earlier versions a broken connection is no cancellation, and a notification is."""
        return self._call is not None and self._call.protocol_version not in HANDSHAKE_PROTOCOL_VERSIONS

    def _close(self) -> None:
        if self._leaving_cancels() and not self._answer.done():
            self._stop.send()
        for _unheard in self._events():
            pass

    @asynccontextmanager
    async def _follow(
        self, context: ServerRequestContext, params: types.CallToolRequestParams
    ) -> AsyncIterator[Call]:
        assert context.request_id is not None
        self._call = CallRequest(context.request_id, context.protocol_version, params)
        yield Call(self._stop, self._report)

    def _report(self, count: int, message: str) -> None:
        assert self._call is not None and self._call.params.meta is not None
        token = self._call.params.meta["progress_token"]
        params = {"progressToken": token, "progress": count, "message": message}
        notification = types.JSONRPCNotification(
            jsonrpc="2.0", method="notifications/progress", params=params
        )
        self._progress.put(notification.model_dump_json())

    async def _ask_the_sdk(self, headers: dict[str, str], body: bytes) -> Response:
        unread, sent = [{"type": "http.request", "body": body}], []

        async def receive() -> Any:
            return unread.pop() if unread else await anyio.sleep_forever()

        async def send(message: Any) -> None:
            sent.append(message)

        server = self._tools.protocol_server(self._follow)
        manager = StreamableHTTPSessionManager(
            server, json_response=True, stateless=True, max_request_body_size=sys.maxsize
        )
        lines = [(name.encode("latin-1"), value.encode("latin-1")) for name, value in headers.items()]
        scope = {"type": "http", "method": "POST", "path": "/mcp", "query_string": b"", "headers": lines}
        async with manager.run():
            await manager.handle_request(scope, receive, send)
        head, *parts = sent
        return Response(
            b"".join(part["body"] for part in parts),
            head["status"],
            [(name.decode(), value.decode()) for name, value in head["headers"]],
        )


def _event(message: str) -> str:
    return f"event: message\ndata: {message}\n\n"


@cache
def _threads() -> ThreadPoolExecutor:
    """Each call has a request's thread waiting for it, so the server already bounds their number."""
    return ThreadPoolExecutor(sys.maxsize, "toolhost-mcp-call")


@cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    Thread(target=loop.run_forever, name="toolhost-mcp", daemon=True).start()
    return loop
