"""The threads that run the app.

ThreadPoolExecutor uses its threads in turn, so each request finds cold caches, and it never lets one go.
"""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Lock, Thread

IDLE_SECONDS = 30

Work = Callable[[], None]


class Threads:
    def __init__(self, most: int) -> None:
        self._room = most
        self._lock = Lock()
        self._idle: list[SimpleQueue[Work]] = []
        self._waiting: deque[Work] = deque()

    def run(self, work: Work) -> None:
        """On the thread that was busy last, or else a new one, or else the next to come free."""
        with self._lock:
            if self._idle:
                self._idle.pop().put(work)
            elif self._room:
                Thread(target=self._serve, args=(work,), name="toolhost-request", daemon=True).start()
                self._room -= 1
            else:
                self._waiting.append(work)

    def _serve(self, work: Work | None) -> None:
        inbox: SimpleQueue[Work] = SimpleQueue()
        while work:
            work()
            # Or the request and its body would live as long as the thread is idle.
            del work
            work = self._next(inbox)

    def _next(self, inbox: SimpleQueue[Work]) -> Work | None:
        with self._lock:
            if self._waiting:
                return self._waiting.popleft()
            self._idle.append(inbox)
        with suppress(Empty):
            return inbox.get(timeout=IDLE_SECONDS)
        with self._lock:
            if inbox not in self._idle:
                return inbox.get_nowait()
            self._idle.remove(inbox)
            self._room += 1
            return None
