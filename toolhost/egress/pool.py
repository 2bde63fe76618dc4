"""Keeps connections open between requests.

httpcore's own pool, shared by threads, scans all its connections under a lock for each request. Here a
request has a connection to itself, and opens one when none is idle, so no request waits for another.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Lock

import httpcore

from toolhost.egress.sockets import Dialer

MAX_IDLE = 64


@dataclass(frozen=True)
class Route:
    scheme: str
    host: str
    port: int
    private_hosts: tuple[str, ...]
    """A connection was judged by these when it opened, so a tool with others must not get it."""


@dataclass(frozen=True, eq=False)
class Connection:
    route: Route
    dialer: Dialer
    http: httpcore.ConnectionPool
    """Holds one socket, and opens it again when it has expired."""


class ConnectionPool:
    def __init__(self, connect: Callable[[Route], Connection]) -> None:
        self._connect = connect
        self._idle: list[Connection] = []
        self._room = MAX_IDLE
        self._lock = Lock()

    @contextmanager
    def lend(self, route: Route) -> Iterator[Connection]:
        connection = self._take(route) or self._connect(route)
        try:
            yield connection
        except BaseException:
            connection.http.close()
            raise
        with self._lock:
            self._idle.append(connection)
        self._close_surplus()

    def close(self) -> None:
        """A connection that is in use closes when it comes back."""
        self._room = 0
        self._close_surplus()

    def _take(self, route: Route) -> Connection | None:
        with self._lock:
            found = next((idle for idle in reversed(self._idle) if idle.route == route), None)
            if found:
                self._idle.remove(found)
            return found

    def _close_surplus(self) -> None:
        with self._lock:
            while len(self._idle) > self._room:
                self._idle.pop(0).http.close()
