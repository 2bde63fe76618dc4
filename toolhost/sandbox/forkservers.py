"""The fork servers in use, one for each heap size."""

import os
from collections import Counter
from threading import Lock

from toolhost.errors import ToolhostError
from toolhost.sandbox.forkserver import ForkServer, WorkerProcess


class ForkServers:
    """Pools may share these: a fork server never sees a script, a setting or a key."""

    def __init__(self) -> None:
        self._pid = os.getpid()
        self._lock = Lock()
        self._servers: dict[int, ForkServer] = {}
        self._forking: Counter[int] = Counter()
        self._is_closed = False

    def start(self, heap_mb: int) -> ForkServer:
        """Returns at once, so a caller that asks early hides the time that V8 takes to load."""
        with self._lock:
            return self._running(heap_mb)

    def fork(self, heap_mb: int, prelude: str) -> WorkerProcess:
        with self._lock:
            server = self._running(heap_mb)
            self._forking[heap_mb] += 1
        try:
            return server.fork(prelude)
        finally:
            with self._lock:
                self._forking[heap_mb] -= 1

    def retire_unused(self, but_for_heap_mb: int) -> None:
        with self._lock:
            unused = [
                self._servers.pop(heap_mb)
                for heap_mb, server in list(self._servers.items())
                if heap_mb != but_for_heap_mb and not server.worker_count and not self._forking[heap_mb]
            ]
        for server in unused:
            server.close()

    def close(self) -> None:
        """Ends their workers too, busy or not."""
        if os.getpid() != self._pid:
            return
        with self._lock:
            self._is_closed = True
            servers = list(self._servers.values())
        for server in servers:
            server.close()

    def _running(self, heap_mb: int) -> ForkServer:
        if self._is_closed:
            raise ToolhostError("The sandbox is closed.")
        known = self._servers.get(heap_mb)
        if known is None or not known.is_alive:
            if known:
                known.close()
            self._servers[heap_mb] = ForkServer(heap_mb)
        return self._servers[heap_mb]
