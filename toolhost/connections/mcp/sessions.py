"""Open sessions with MCP servers, kept between calls. The SDK is asynchronous, so they share one thread."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Hashable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from importlib.metadata import version
from threading import Lock
from typing import TypeVar

import anyio
import httpx2
from anyio.abc import TaskStatus
from anyio.from_thread import BlockingPortal, start_blocking_portal
from mcp import Client, types
from mcp.client.streamable_http import streamable_http_client

from toolhost.connections.mcp.spec import McpServer
from toolhost.connections.mcp.transport import EgressTransport, SessionUse
from toolhost.egress import Egress
from toolhost.stopping import on_stop

MAX_IDLE = 64
IDLE_SECONDS = 300
_GOODBYE_SECONDS = 2

Value = TypeVar("Value")

# The SDK logs session ids and what a server sent, which may echo a key. Its failures reach the caller anyway.
for _name in ("mcp.client", "client"):
    logging.getLogger(_name).setLevel(logging.CRITICAL)


class Session:
    """Serves one call at a time. It shakes hands when it is first asked."""

    def __init__(self, portal: BlockingPortal, url: str, transport: EgressTransport) -> None:
        self._portal = portal
        self._url = url
        self.transport = transport
        self._client: Client | None = None
        self._ended = asyncio.Event()
        self.idle_since = 0.0

    @property
    def is_open(self) -> bool:
        return self._client is not None

    def ask(self, question: Callable[[Client], Awaitable[Value]]) -> Value:
        """Raises whatever the SDK does, TimeoutError, or after Stop, CancelledError."""
        if self._client is None:
            _, self._client = self._portal.start_task(self._stay_open)
        answer = self._portal.start_task_soon(self._in_time, question, self._client)
        on_stop(answer.cancel)
        return answer.result()

    def close(self) -> None:
        """Does not wait for the server. The session can be asked again, and then starts anew."""
        if self._client:
            # The goodbye has a deadline of its own, and must not report into a later use.
            old, deadline = self.transport, time.monotonic() + _GOODBYE_SECONDS
            self.transport = old.fresh()
            old.use = replace(old.use, deadline=deadline)
            self._portal.start_task_soon(self._ended.set)
            self._client, self._ended = None, asyncio.Event()

    async def _in_time(self, question: Callable[[Client], Awaitable[Value]], client: Client) -> Value:
        with anyio.fail_after(self.transport.use.deadline - time.monotonic()):
            return await question(client)

    async def _stay_open(self, *, task_status: TaskStatus[Client]) -> None:
        ended = self._ended
        async with httpx2.AsyncClient(transport=self.transport, trust_env=False) as http:
            # The transport bounds the size of an answer.
            streams = streamable_http_client(
                self._url, http_client=http, max_sse_event_size=None, keep_open_on_network_error=True
            )
            us = types.Implementation(name="toolhost", version=version("toolhost"))
            # The SDK would check results with the server's own patterns, which can take any time.
            client = Client(streams, client_info=us, cache=None, validate_tool_results=False)
            with anyio.fail_after(self.transport.use.deadline - time.monotonic()) as handshake:
                async with client:
                    handshake.deadline = float("inf")
                    task_status.started(client)
                    await ended.wait()


class Sessions:
    """A server may keep state in a session, so one is lent again only under the same key."""

    def __init__(self, egress: Egress) -> None:
        self._egress = egress
        self._running = ExitStack()
        self._portal = self._running.enter_context(start_blocking_portal(name="toolhost-mcp"))
        self._idle: list[tuple[Hashable, Session]] = []
        self._lent: set[Session] = set()
        self._lock = Lock()
        self._sweeper = self._portal.start_task_soon(self._sweep)

    @contextmanager
    def lend(self, key: Hashable, server: McpServer, use: SessionUse) -> Iterator[Session]:
        with self._lock:
            if found := next((idle for idle in reversed(self._idle) if idle[0] == key), None):
                self._idle.remove(found)
                session = found[1]
            else:
                transport = EgressTransport(self._egress, server.private_hosts, use)
                session = Session(self._portal, server.url, transport)
            self._lent.add(session)
        session.transport.use = use
        try:
            yield session
        finally:
            with self._lock:
                self._lent.remove(session)
                if session.is_open:
                    session.idle_since = time.monotonic()
                    self._idle.append((key, session))
            self._close_idle(MAX_IDLE)

    def close(self) -> None:
        self._sweeper.cancel()
        self._close_idle(0)
        # A call that is still under way is not waited for.
        self._portal.call(self._portal.stop, bool(self._lent))
        self._running.close()

    def _close_idle(self, room: int) -> None:
        oldest, surplus = time.monotonic() - IDLE_SECONDS, []
        with self._lock:
            while len(self._idle) > room or (self._idle and self._idle[0][1].idle_since < oldest):
                surplus.append(self._idle.pop(0)[1])
        for session in surplus:
            session.close()

    async def _sweep(self) -> None:
        while True:
            await anyio.sleep(IDLE_SECONDS / 10)
            await anyio.to_thread.run_sync(self._close_idle, MAX_IDLE)
