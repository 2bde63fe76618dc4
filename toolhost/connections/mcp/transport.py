"""Carries the SDK's requests through `egress/`, which blocks: each request gets a thread."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass
from threading import Thread

import httpx2

from toolhost.connections.mcp.authorization import Credentials
from toolhost.egress import Egress, Permit, Request, Response
from toolhost.egress.messages import Url
from toolhost.errors import ToolhostError

# The SDK stops reading at its answer. Reading on to the stream's end keeps the socket for the next request.
_LINGER_SECONDS = 1

_Part = Response | bytes | ToolhostError | None


@dataclass
class SessionUse:
    """The terms of one use of a session, and what went wrong in it, which the SDK does not pass on."""

    credentials: Credentials
    deadline: float
    response_bytes: int
    failure: ToolhostError | None = None
    refusal: Response | None = None
    """The last answer, if its status was no success."""


class EgressTransport(httpx2.AsyncBaseTransport):
    """The SDK follows a redirect only within the server's origin, so the credentials go nowhere else."""

    def __init__(self, egress: Egress, private_hosts: tuple[str, ...], use: SessionUse) -> None:
        self._egress = egress
        self._private_hosts = private_hosts
        self.use = use

    def fresh(self) -> "EgressTransport":
        return EgressTransport(self._egress, self._private_hosts, self.use)

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        if request.method == "GET" and "last-event-id" not in request.headers:
            # This would hold a socket to hear of changes, which we ask for before each call instead.
            return httpx2.Response(405)
        use = self.use
        headers = {**request.headers, "user-agent": "toolhost", **use.credentials.headers}
        sent = Request(request.method, Url.parse(str(request.url)), headers, await request.aread() or None)
        seconds = use.deadline - time.monotonic()
        reply = _Reply(use, Permit.for_host(self._private_hosts, seconds, use.response_bytes))
        head = await reply.ask(self._egress, sent)
        use.refusal = head if head.status >= 400 else None
        decoded = [(n.encode(), v.encode()) for n, v in head.header_lines if n != "content-encoding"]
        return httpx2.Response(head.status, headers=decoded, stream=reply)


class _Reply(httpx2.AsyncByteStream):
    def __init__(self, use: SessionUse, permit: Permit) -> None:
        self._use = use
        self._permit = permit
        self._loop = asyncio.get_running_loop()
        self._parts: asyncio.Queue[_Part] = asyncio.Queue()

    async def ask(self, egress: Egress, request: Request) -> Response:
        Thread(target=self._receive, args=(egress, request), name="toolhost-mcp-http", daemon=True).start()
        try:
            head = await self._next()
        except asyncio.CancelledError:
            self._permit.cancellation.cancel()
            raise
        assert isinstance(head, Response)
        return head

    async def __aiter__(self) -> AsyncIterator[bytes]:
        while isinstance(piece := await self._next(), bytes):
            yield piece

    async def aclose(self) -> None:
        self._loop.call_later(_LINGER_SECONDS, self._permit.cancellation.cancel)

    async def _next(self) -> _Part:
        part = await self._parts.get()
        if isinstance(part, ToolhostError):
            self._use.failure = part
            raise httpx2.NetworkError(str(part))
        return part

    def _receive(self, egress: Egress, request: Request) -> None:
        try:
            for part in egress.stream(request, self._permit):
                self._put(part)
        except ToolhostError as error:
            self._put(error)
        else:
            self._put(None)

    def _put(self, part: _Part) -> None:
        # The loop is gone once the host has closed.
        with suppress(RuntimeError):
            self._loop.call_soon_threadsafe(self._parts.put_nowait, part)
