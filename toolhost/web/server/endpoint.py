"""The address that the server listens on, and how its processes share it."""

import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from toolhost.errors import UnavailableError

BACKLOG = 1024


@dataclass(frozen=True)
class Endpoint:
    address: str
    port: int
    shared: socket.socket | None
    """None on Linux, which deals connections out evenly if each process has a socket of its own."""

    @property
    def url(self) -> str:
        name = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.address, self.address)
        return f"http://[{name}]:{self.port}" if ":" in name else f"http://{name}:{self.port}"

    def listen(self, client_seconds: float) -> socket.socket:
        if self.shared:
            return self.shared
        listener = _listener(self.address, self.port, reuse_port=True)
        if sys.platform == "linux":
            # The kernel then closes the connections of clients that have vanished or stopped reading.
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, int(client_seconds))
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, int(client_seconds * 1000))
        return listener


@contextmanager
def reserved_endpoint(address: str, port: int) -> Iterator[Endpoint]:
    """Refuses a port that another server has, which on Linux would otherwise get half the requests."""
    try:
        probe = _listener(address, port, reuse_port=False)
    except OSError as error:
        raise UnavailableError(f"Cannot listen on {address}:{port}: {error.strerror}.") from None
    with probe, socket.socket(probe.family) as claim:
        bound = probe.getsockname()
        if sys.platform != "linux":
            yield Endpoint(bound[0], bound[1], probe)
            return
        probe.close()
        # Our processes can bind beside this, while the probe of a server that starts meanwhile cannot.
        claim.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        with suppress(OSError):  # Another program's closed connections may linger on the port.
            claim.bind(bound)
        yield Endpoint(bound[0], bound[1], None)


def _listener(address: str, port: int, *, reuse_port: bool) -> socket.socket:
    family, *_, found = socket.getaddrinfo(address, port, type=socket.SOCK_STREAM)[0]
    is_for_both = found[0] == "::" and socket.has_dualstack_ipv6()
    return socket.create_server(
        found[:2], family=family, backlog=BACKLOG, reuse_port=reuse_port, dualstack_ipv6=is_for_both
    )
