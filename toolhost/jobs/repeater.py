import logging
from collections.abc import Callable
from threading import Event, Thread

logger = logging.getLogger(__name__)

CLOSE_WAIT_SECONDS = 2
"""Without its database, a call to DBOS never returns."""


class Repeater:
    """Calls a function again and again on a thread of its own, whatever it raises."""

    def __init__(self, action: Callable[[], None], seconds: float) -> None:
        self.is_failing = False
        self._closed, self._woken = Event(), Event()
        self._thread = Thread(target=self._repeat, args=(action, seconds), name="jobs", daemon=True)
        self._thread.start()

    def _repeat(self, action: Callable[[], None], seconds: float) -> None:
        while True:
            self._woken.wait(seconds)
            self._woken.clear()
            if self._closed.is_set():
                return
            try:
                action()
                self.is_failing = False
            except Exception:
                if not (self.is_failing or self._closed.is_set()):
                    logger.exception("The job queues cannot be worked; trying again")
                self.is_failing = True

    def wake(self) -> None:
        """The next call begins now, or as soon as this one has ended."""
        self._woken.set()

    def close(self) -> None:
        self._closed.set()
        self._woken.set()
        self._thread.join(CLOSE_WAIT_SECONDS)
