"""The fork servers in use, one for each set of V8's flags."""

import os
from collections import Counter
from threading import Lock

from toolhost.errors import ToolhostError
from toolhost.sandbox.forkserver import ForkServer, WorkerProcess

_Flags = tuple[int, bool]
"""The heap in MB, and whether V8 only interprets."""


class ForkServers:
    """Pools may share these: a fork server never sees a script, a setting or a key."""

    def __init__(self, *, precompile: bool = True) -> None:
        """To `precompile` the globals slows a server's start by more than one run gains."""
        self._precompile = precompile
        self._pid = os.getpid()
        self._lock = Lock()
        self._servers: dict[_Flags, ForkServer] = {}
        self._forking: Counter[_Flags] = Counter()
        self._is_closed = False

    def start(self, heap_mb: int) -> ForkServer:
        """Returns at once, so a caller that asks early hides the time that V8 takes to load."""
        with self._lock:
            return self._running((heap_mb, False))

    def fork(self, heap_mb: int, prelude: str, *, jitless: bool = False) -> WorkerProcess:
        flags = heap_mb, jitless
        with self._lock:
            server = self._running(flags)
            self._forking[flags] += 1
        try:
            return server.fork(prelude)
        finally:
            with self._lock:
                self._forking[flags] -= 1

    def retire_unused(self, but_for_heap_mb: int) -> None:
        with self._lock:
            unused = [
                self._servers.pop(flags)
                for flags, server in list(self._servers.items())
                if flags[0] != but_for_heap_mb and not server.worker_count and not self._forking[flags]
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

    def _running(self, flags: _Flags) -> ForkServer:
        if self._is_closed:
            raise ToolhostError("The sandbox is closed.")
        known = self._servers.get(flags)
        if known is None or not known.is_alive:
            if known:
                known.close()
            self._servers[flags] = ForkServer(*flags, precompile=self._precompile)
        return self._servers[flags]
