from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

from toolhost.egress.sockets import Dialer
from toolhost.errors import HttpError


class Cancellation:
    """Stops a group of requests, such as those of one run: those under way, and all that would follow."""

    def __init__(self) -> None:
        self._is_cancelled = False
        self._dialers: set[Dialer] = set()
        self._parts: dict[int, Cancellation] = {}
        self._lock = Lock()

    @property
    def is_cancelled(self) -> bool:
        return self._is_cancelled

    def part(self, number: int) -> "Cancellation":
        """A smaller group, which stops with this one, and can be stopped alone."""
        with self._lock:
            part = self._parts.setdefault(number, Cancellation())
            if self._is_cancelled:
                part.cancel()
            return part

    def cancel(self) -> None:
        with self._lock:
            self._is_cancelled = True
            for dialer in self._dialers:
                dialer.abort()
            for part in self._parts.values():
                part.cancel()

    @contextmanager
    def watching(self, dialer: Dialer) -> Iterator[None]:
        with self._lock:
            if self._is_cancelled:
                raise HttpError("The request was cancelled.")
            self._dialers.add(dialer)
        try:
            yield
        finally:
            with self._lock:
                self._dialers.remove(dialer)
