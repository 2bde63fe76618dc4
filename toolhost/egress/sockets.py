"""Opens sockets for httpcore: to a judged address only, and never waiting past a request's deadline."""

import math
import socket
import ssl
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from ipaddress import ip_address
from threading import Thread
from typing import Any

import httpcore

from toolhost.egress.addresses import permitted
from toolhost.vault.hosts import Address, address_in

# A write's timeout starts again whenever the peer takes a little, so the deadline is checked between pieces.
_WRITE_BYTES = 16_384
_SECONDS_BEFORE_NEXT_ADDRESS = 3


class UnknownHostError(httpcore.ConnectError):
    pass


class Dialer(httpcore.NetworkBackend):
    """Serves one request at a time, which sets `deadline` (on the clock of `time.monotonic`)."""

    def __init__(self, private_hosts: Sequence[str], *, dials_proxy: bool) -> None:
        self.deadline = 0.0
        self._private_hosts = private_hosts
        self._dials_proxy = dials_proxy
        self._stream: httpcore.NetworkStream | None = None

    def abort(self) -> None:
        """Ends the request from another thread. Closing its socket would not wake a read."""
        self.deadline = 0.0
        if self._stream:
            with suppress(OSError):
                # A TLS socket's own method also discards the state that the reader is using.
                socket.socket.shutdown(self._stream.get_extra_info("socket"), socket.SHUT_RDWR)

    def seconds_left(self) -> float:
        left = self.deadline - time.monotonic()
        if left <= 0:
            raise httpcore.TimeoutException
        return left

    def judge(self, host: str, port: int) -> list[Address]:
        return permitted(host, port, self._resolve(host), self._private_hosts)

    def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[httpcore.SOCKET_OPTION] | None = None,
    ) -> httpcore.NetworkStream:
        # Connecting by address leaves no second look-up that could give another answer.
        *others, last = self._resolve(host) if self._dials_proxy else self.judge(host, port)
        for address in others:
            try:
                return self._connect(address, port, min(self.seconds_left(), _SECONDS_BEFORE_NEXT_ADDRESS))
            except (httpcore.ConnectError, httpcore.ConnectTimeout):
                continue
        return self._connect(last, port, min(self.seconds_left(), timeout or math.inf))

    def _connect(self, address: Address, port: int, seconds: float) -> httpcore.NetworkStream:
        self._stream = _TimedStream(httpcore.SyncBackend().connect_tcp(str(address), port, seconds), self)
        return self._stream

    def _resolve(self, host: str) -> list[Address]:
        if address := address_in(host):
            return [address]
        # getaddrinfo has no timeout, so it gets a thread that can be left behind.
        answer: Future[list[Address]] = Future()
        Thread(target=_look_up, args=(host, answer), name="toolhost-dns", daemon=True).start()
        try:
            return answer.result(self.seconds_left())
        except TimeoutError:
            raise httpcore.ConnectTimeout from None


def _look_up(host: str, answer: Future[list[Address]]) -> None:
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
        answer.set_result(list(dict.fromkeys(ip_address(entry[4][0]) for entry in found)))
    except (OSError, ValueError):
        answer.set_exception(UnknownHostError(f"the name {host} could not be resolved"))


class _TimedStream(httpcore.NetworkStream):
    """httpcore's timeouts are for each read, which a server that drips would never reach."""

    def __init__(self, stream: httpcore.NetworkStream, dialer: Dialer) -> None:
        self._stream = stream
        self._dialer = dialer

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        return self._stream.read(max_bytes, self._dialer.seconds_left())

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        for start in range(0, len(buffer), _WRITE_BYTES):
            self._stream.write(buffer[start : start + _WRITE_BYTES], self._dialer.seconds_left())

    def start_tls(
        self, ssl_context: ssl.SSLContext, server_hostname: str | None = None, timeout: float | None = None
    ) -> httpcore.NetworkStream:
        name = server_hostname and server_hostname.strip("[]").removesuffix(".")
        self._stream = self._stream.start_tls(ssl_context, name, self._dialer.seconds_left())
        return self

    def close(self) -> None:
        self._stream.close()

    def get_extra_info(self, info: str) -> Any:
        return self._stream.get_extra_info(info)
