"""Carries the SDKs' requests, so that no model server can take unbounded time or memory.

httpx's own timeouts are for each read, which a server that drips never reaches. The transport is
asynchronous in form only: each answer has a thread and an event loop to itself, so it may block.
"""

import time
from collections.abc import AsyncIterator, Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from threading import Event, Lock

import httpcore
import httpx2

from toolhost.egress import Egress
from toolhost.egress.messages import Url
from toolhost.egress.sockets import Dialer
from toolhost.limits import MB

CONNECT_SECONDS = 10
DRAIN_SECONDS = 0.05
MAX_REPLY_BYTES = 64 * MB
MAX_ERROR_BYTES = 1 * MB
# The SDKs add keys and headers from the environment, which are not a model server's to see.
_SDK_HEADERS = ("host", "content-length")
_OUR_HEADERS = {"accept": "application/json", "content-type": "application/json", "user-agent": "toolhost"}

current_exchange: ContextVar["Exchange"] = ContextVar("current_exchange")


@dataclass
class Attempt:
    """What became of one HTTP request. Each SDK has its own way to say so, and hides some of it."""

    reply: httpx2.Response | None = None
    """It has been read whole, unless it is a stream of events."""
    failure: Exception | None = None
    unwanted: bool = False
    """The reply was withheld from the SDK."""


class Exchange:
    """The HTTP requests for one answer. `abort` may be called from any thread."""

    def __init__(self, seconds: float, on_send: Callable[[str], None]) -> None:
        self.seconds = seconds
        self.deadline = time.monotonic() + seconds
        self.on_send = on_send
        self.attempt = Attempt()
        self.asks_for_stream = False
        self.is_wanted: Callable[[httpx2.Response], bool] = lambda _reply: True
        self.kept_reply: httpx2.Response | None = None
        """Given to the SDK in place of sending its next request."""
        self.may_be_billed = False
        """A request went out, and the server did not turn it down."""
        self.aborted = Event()
        self._dialer: Dialer | None = None
        self._lock = Lock()

    def abort(self) -> None:
        with self._lock:
            self.aborted.set()
            if self._dialer:
                self._dialer.abort()

    def hurry(self, seconds: float) -> None:
        """Leaves the HTTP request that is open at most this long."""
        with self._lock:
            if self._dialer:
                self._dialer.deadline = min(self._dialer.deadline, time.monotonic() + seconds)

    @contextmanager
    def using(self, dialer: Dialer) -> Iterator[None]:
        """Once a connection is back in the pool, it is another request's."""
        with self._lock:
            if self.aborted.is_set():
                raise httpcore.TimeoutException
            self._dialer = dialer
        try:
            yield
        finally:
            with self._lock:
                self._dialer = None

    @contextmanager
    def noting_failure(self) -> Iterator[None]:
        try:
            yield
        except httpcore.TimeoutException as error:
            self.attempt.failure = TimeoutError()
            raise httpx2.ReadTimeout(str(error)) from error
        except (
            httpcore.NetworkError,
            httpcore.ProtocolError,
            httpcore.ProxyError,
            httpx2.HTTPError,
        ) as error:
            self.attempt.failure = error
            raise httpx2.NetworkError(str(error)) from error


class BoundedTransport(httpx2.AsyncBaseTransport):
    def __init__(self, egress: Egress, credentials: Mapping[str, str], sdk_headers: Collection[str]) -> None:
        """`sdk_headers` are those that this SDK may set."""
        self._sdk_headers = {*_SDK_HEADERS, *sdk_headers}
        self._egress = egress
        self._credentials = credentials

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        exchange = current_exchange.get()
        kept, exchange.kept_reply = exchange.kept_reply, None
        attempt = exchange.attempt = Attempt(kept)
        if kept:
            return kept
        body = await request.aread()
        with exchange.noting_failure():
            if exchange.aborted.is_set() or exchange.deadline <= time.monotonic():
                raise httpcore.TimeoutException
        exchange.on_send(body.decode())
        exchange.may_be_billed = True
        try:
            with exchange.noting_failure():
                reply = attempt.reply = self._send(exchange, request, body)
        finally:
            accepted = attempt.reply is not None and attempt.reply.is_success
            left_early = isinstance(attempt.failure, TimeoutError) or exchange.aborted.is_set()
            exchange.may_be_billed = accepted or left_early
        if not (reply.is_success and is_event_stream(reply)):
            await reply.aread()
        if reply.is_success and not exchange.is_wanted(reply):
            attempt.unwanted = True
            await reply.aclose()
            raise httpx2.NetworkError("The reply is of no use.")
        return reply

    def _send(self, exchange: Exchange, request: httpx2.Request, body: bytes) -> httpx2.Response:
        url = Url.parse(str(request.url))
        headers = {name: value for name, value in request.headers.items() if name in self._sdk_headers}
        with ExitStack() as opened:
            lent = opened.enter_context(self._egress.lend_trusted(url, exchange.deadline - time.monotonic()))
            opened.enter_context(exchange.using(lent.dialer))
            sending = lent.http.stream(
                request.method,
                httpcore.URL(scheme=url.scheme, host=url.host, port=url.port, target=url.target),
                headers=list({**headers, **_OUR_HEADERS, **self._credentials}.items()),
                content=body,
                extensions={"timeout": {"connect": CONNECT_SECONDS}},
            )
            reply = opened.enter_context(sending)
            sent = httpx2.Response(reply.status, headers=reply.headers, content=reply.iter_stream())
            plain = [(name, value) for name, value in reply.headers if name.lower() != b"content-encoding"]
            return httpx2.Response(
                reply.status, headers=plain, stream=_Body(sent, opened.pop_all(), exchange)
            )


def is_event_stream(reply: httpx2.Response) -> bool:
    """Some servers send events with no content type, or as plain text."""
    return "application/json" not in reply.headers.get("content-type", "")


class _Body(httpx2.AsyncByteStream):
    """Decompressed here, where it can be counted."""

    def __init__(self, sent: httpx2.Response, connection: ExitStack, exchange: Exchange) -> None:
        self._pieces = sent.iter_bytes()
        self._size, self._limit = 0, MAX_REPLY_BYTES if sent.is_success else MAX_ERROR_BYTES
        self._connection = connection
        self._exchange = exchange

    async def __aiter__(self) -> AsyncIterator[bytes]:
        if self._size:
            # After the last event, OpenAI's SDK reads to the end, so that the connection can be kept.
            self._exchange.hurry(DRAIN_SECONDS)
        with self._exchange.noting_failure(), closing(self._connection):
            for piece in self._pieces:
                self._size += len(piece)
                if self._size > self._limit:
                    raise httpx2.ReadError(f"its reply is larger than {self._limit // MB} MB.")
                yield piece

    async def aclose(self) -> None:
        self._connection.close()
