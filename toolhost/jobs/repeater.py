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
        self._closed = Event()
        self._thread = Thread(target=self._repeat, args=(action, seconds), name="jobs", daemon=True)
        self._thread.start()

    def _repeat(self, action: Callable[[], None], seconds: float) -> None:
        while not self._closed.wait(seconds):
            try:
                action()
                self.is_failing = False
            except Exception:
                if not (self.is_failing or self._closed.is_set()):
                    logger.exception("The job queues cannot be worked; trying again")
                self.is_failing = True

    def close(self) -> None:
        self._closed.set()
        self._thread.join(CLOSE_WAIT_SECONDS)
