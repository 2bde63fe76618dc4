"""Carries Stop, or a task's cancellation, to the work beneath it: scripts, requests and nested turns.

It travels in a context variable, so it also reaches what a Python tool asks of toolhost.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from threading import Event, Lock

current_stop: ContextVar["StopSignal | None"] = ContextVar("current_stop", default=None)


class StopSignal:
    def __init__(self) -> None:
        self.sent = Event()
        self._listeners: list[Callable[[], object]] = []
        self._lock = Lock()

    def send(self) -> None:
        """From any thread."""
        with self._lock:
            self.sent.set()
            listeners, self._listeners = self._listeners, []
        # The earliest first, and each even if one fails.
        with ExitStack() as calls:
            for listener in reversed(listeners):
                calls.callback(listener)

    def listen(self, listener: Callable[[], object]) -> None:
        """It is called at once if the signal has been sent, and may be called after its work has ended."""
        with self._lock:
            if not self.sent.is_set():
                self._listeners.append(listener)
                return
        listener()

    @contextmanager
    def applied(self) -> Iterator[None]:
        """To the work of the block, which must not span a generator's `yield`."""
        token = current_stop.set(self)
        try:
            yield
        finally:
            current_stop.reset(token)


def on_stop(listener: Callable[[], object]) -> None:
    """Does nothing for work that nobody can stop."""
    if signal := current_stop.get():
        signal.listen(listener)
