"""Hands out workers: more as load grows, fewer once they sit idle."""

import os
import time
from collections import defaultdict
from collections.abc import Hashable, Iterable
from contextlib import suppress
from queue import SimpleQueue
from threading import Condition, Event, RLock, Thread

from toolhost.errors import BusyError, ToolhostError
from toolhost.sandbox.forkserver import WorkerProcess
from toolhost.sandbox.forkservers import ForkServers
from toolhost.sandbox.invocation import SINGLE_USE, UNTRUSTED

RUNS_PER_WORKER = 1000
WARM_WORKERS = 2
"""While one builds its next isolate, the other is ready."""
REBUILD_SECONDS = 0.003
MAX_LOADED_AHEAD = 32
"""Idle workers that hold a program, each in no more than its run's memory. The longest idle goes first."""
LOADED_IDLE_TIMES = 30
"""A program's last worker stays this many times as long as a spare one, as loading it anew takes long."""
OWNER_SHARE = 7 / 8
"""Of all workers, the most that one tool may hold, so that it cannot shut out the others."""


class Pool:
    def __init__(
        self,
        fork_servers: ForkServers,
        prelude: str,
        *,
        warm_heap_mb: int,
        max_workers: int,
        busy_seconds: float,
        idle_seconds: float,
    ) -> None:
        """Only workers with a heap of `warm_heap_mb`, and their fork server, outlast an idle time."""
        self.fork_servers = fork_servers
        self._warm_heap_mb = warm_heap_mb
        self._prelude = prelude
        self._pid = os.getpid()
        self._max_workers = max_workers
        self._max_per_owner = max(1, int(max_workers * OWNER_SHARE))
        self._busy_seconds = busy_seconds
        self._idle_seconds = idle_seconds
        self._lock = RLock()
        self._changed = Condition(self._lock)
        self._idle: defaultdict[tuple[int, Hashable], list[WorkerProcess]] = defaultdict(list)
        """By heap size and worker key, the longest idle first."""
        self._held: dict[str, int] = {}
        self._waiting = 0
        self._busy = 0
        self._closed = Event()
        self._chores: SimpleQueue[WorkerProcess | bool] = SimpleQueue()
        """For the builder: a worker to end and replace, True to see to the spares, or False to stop."""
        self._builder = Thread(target=self._build_spares, name="toolhost-spares", daemon=True)
        self._janitor = Thread(target=self._shrink_until_closed, name="toolhost-pool", daemon=True)

    @property
    def busy(self) -> int:
        return self._busy

    @property
    def idle(self) -> int:
        return len(self.idle_pids())

    def idle_pids(self) -> list[int]:
        with self._lock:
            return [worker.pid for workers in self._idle.values() for worker in workers]

    def acquire(self, heap_mb: int, owner: str, *, nested: bool, key: Hashable = "") -> WorkerProcess:
        """A nested run does not wait: its parents hold workers until it is done."""
        if os.getpid() != self._pid:
            # Two processes on one worker's socket would get each other's results.
            raise ToolhostError("This Toolhost was opened before the process forked. Open a new Toolhost.")
        with self._lock:
            if not nested and not self._has_room(owner):
                self._wait_for_room(owner)
            self._busy += 1
            self._held[owner] = self._held.get(owner, 0) + 1
            if worker := self._take_idle(self._idle[heap_mb, key], nested):
                return worker
            is_full = self._busy + self.idle > self._max_workers
            surplus = _take_longest_idle(self._idle.values()) if is_full else None
        try:
            if surplus:
                surplus.end()
            return self._fork(heap_mb, key)
        except BaseException:
            self.release(None, owner)
            raise

    def release(self, worker: WorkerProcess | None, owner: str) -> None:
        """`worker` is None if the caller has ended it."""
        with self._lock:
            self._busy -= 1
            self._held[owner] -= 1
            if not self._held[owner]:
                del self._held[owner]
            if self._waiting:
                self._changed.notify_all()
            if worker is None:
                return
            if worker.key == UNTRUSTED and not self._closed.is_set():
                self._give_chore(worker)
                return
            if worker.runs < RUNS_PER_WORKER and worker.key != SINGLE_USE and self._put_idle(worker):
                worker = self._take_surplus_loaded() if worker.loads_ahead else None
        if worker:
            worker.end()

    def expect_untrusted(self) -> None:
        """From now on, workers for untrusted code are built ahead. Returns at once."""
        with self._lock:
            if not self._closed.is_set() and self._lacks_spare():
                self._give_chore(True)

    def _give_chore(self, chore: WorkerProcess | bool) -> None:
        if self._builder.ident is None:
            self._builder.start()
        self._chores.put(chore)

    def close(self) -> None:
        if os.getpid() != self._pid:
            return
        with self._lock:
            self._closed.set()
            idle = [worker for workers in self._idle.values() for worker in workers]
            self._idle.clear()
        for worker in idle:
            worker.end()
        self._chores.put(False)
        for thread in (self._builder, self._janitor):
            if thread.ident is not None:
                thread.join()

    def _fork(self, heap_mb: int, key: Hashable) -> WorkerProcess:
        with self._lock:
            if self._closed.is_set():
                raise ToolhostError("The sandbox is closed.")
            if self._janitor.ident is None:
                self._janitor.start()
        worker = self.fork_servers.fork(heap_mb, self._prelude, jitless=key == UNTRUSTED)
        worker.key = key
        return worker

    def _build_spares(self) -> None:
        """Ends the workers that have served their one run, and makes new ones, off the path of any run."""
        while (spent := self._chores.get()) is not False:
            if spent is not True:
                spent.end()
            # A run that finds no spare makes its own worker, and reports what fails.
            with suppress(ToolhostError):
                while self._lacks_spare():
                    worker = self._fork(self._warm_heap_mb, UNTRUSTED)
                    if not self._put_idle(worker):
                        worker.end()

    def _lacks_spare(self) -> bool:
        with self._lock:
            has_room = self._busy + self.idle < self._max_workers
            return has_room and len(self._idle[self._warm_heap_mb, UNTRUSTED]) < WARM_WORKERS

    def _put_idle(self, worker: WorkerProcess) -> bool:
        with self._lock:
            if not self._closed.is_set():
                worker.idle_since = time.monotonic()
                self._idle[worker.server.heap_mb, worker.key].append(worker)
            return not self._closed.is_set()

    def _has_room(self, owner: str) -> bool:
        return self._busy < self._max_workers and self._held.get(owner, 0) < self._max_per_owner

    def _wait_for_room(self, owner: str) -> None:
        self._waiting += 1
        try:
            if not self._changed.wait_for(lambda: self._has_room(owner), self._busy_seconds):
                raise BusyError(f"No sandbox worker came free within {self._busy_seconds:g} s. Try again.")
        finally:
            self._waiting -= 1

    def _take_idle(self, idle: list[WorkerProcess], nested: bool) -> WorkerProcess | None:
        """The latest to have its isolate ready, so that workers beyond the need stay idle and go."""
        ready_if_before = time.monotonic() - REBUILD_SECONDS
        for position in reversed(range(len(idle))):
            if idle[position].idle_since + idle[position].load_seconds < ready_if_before:
                return idle.pop(position)
        if nested:
            # The runs above it only wait. With one worker, each call in a row would wait for its rebuilding.
            may_grow = len(idle) < WARM_WORKERS and self._busy + self.idle <= self._max_workers
        else:
            may_grow = self._busy + len(idle) <= min(WARM_WORKERS, self._max_workers)
        return idle.pop(0) if idle and not may_grow else None

    def _take_surplus_loaded(self) -> WorkerProcess | None:
        loaded = [workers for workers in self._idle.values() if workers and workers[0].loads_ahead]
        return _take_longest_idle(loaded) if sum(map(len, loaded)) > MAX_LOADED_AHEAD else None

    def _shrink_until_closed(self) -> None:
        while not self._closed.wait(self._idle_seconds / 2):
            while worker := self._take_expired():
                worker.end()
            self.fork_servers.retire_unused(but_for_heap_mb=self._warm_heap_mb)

    def _take_expired(self) -> WorkerProcess | None:
        with self._lock:
            for (heap_mb, key), workers in list(self._idle.items()):
                kept = WARM_WORKERS if heap_mb == self._warm_heap_mb and key in ("", UNTRUSTED) else 0
                if not workers:
                    # A key may hold a whole program.
                    del self._idle[heap_mb, key]
                elif len(workers) > kept:
                    times = LOADED_IDLE_TIMES if len(workers) == 1 and workers[0].loads_ahead else 1
                    if time.monotonic() - workers[0].idle_since > times * self._idle_seconds:
                        return workers.pop(0)
        return None


def _take_longest_idle(idle: Iterable[list[WorkerProcess]]) -> WorkerProcess | None:
    workers = min(filter(None, idle), key=lambda workers: workers[0].idle_since, default=None)
    return workers.pop(0) if workers else None
