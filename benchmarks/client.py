"""An HTTP client that costs next to nothing, since it shares the cores with the server that it measures."""

import json
import re
import selectors
import socket
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass

_CONTENT_LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)


@dataclass(frozen=True)
class Target:
    port: int
    path: str
    body: object
    expected: bytes
    """Must be in every reply."""
    key: str = ""
    headers: tuple[str, ...] = ()


class Connection:
    def __init__(self, target: Target) -> None:
        body = json.dumps(target.body)
        headers = "".join(f"{header}\r\n" for header in target.headers)
        self._request = (
            f"POST {target.path} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {target.key}\r\n"
            f"{headers}Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n{body}"
        ).encode()
        self._expected = target.expected
        self._reply = b""
        self.socket = socket.create_connection(("127.0.0.1", target.port))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def send(self) -> None:
        self._reply = b""
        self.socket.sendall(self._request)

    def read(self) -> bool:
        """True once the reply is whole."""
        more = self.socket.recv(65536)
        self._reply += more
        head, _, body = self._reply.partition(b"\r\n\r\n")
        length = _CONTENT_LENGTH.search(head)
        if more and not (len(body) >= int(length[1]) if length else body.endswith(b"0\r\n\r\n")):
            return False
        if self._expected not in body:
            raise AssertionError(f"Expected {self._expected!r} in {self._reply!r}")
        return True

    def request(self) -> None:
        self.send()
        while not self.read():
            pass

    def close(self) -> None:
        self.socket.close()


def drive(target: Target, connections: int, goes_on: Callable[[], bool]) -> int:
    """Keeps a request under way on each connection while `goes_on()`, and counts the replies."""
    replies = 0
    with selectors.DefaultSelector() as selector, ExitStack() as opened:
        for _ in range(connections):
            connection = Connection(target)
            opened.callback(connection.close)
            selector.register(connection.socket, selectors.EVENT_READ, connection)
            connection.send()
        while selector.get_map():
            for key, _events in selector.select():
                if key.data.read():
                    replies += 1
                    key.data.send() if goes_on() else selector.unregister(key.fileobj)
    return replies


def requests_per_second(target: Target, connections: int, seconds: float) -> float:
    started = time.perf_counter()
    replies = drive(target, connections, lambda: time.perf_counter() < started + seconds)
    return replies / (time.perf_counter() - started)
