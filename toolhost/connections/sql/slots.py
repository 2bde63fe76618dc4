"""Holds a server's processes together to a connection's pool size."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from toolhost.connections.sql.pool import too_busy

POLL_SECONDS = 0.01


@contextmanager
def slot_among_processes(home: Path, connection_id: int, size: int, seconds: float) -> Iterator[None]:
    """A slot is a locked file, which the kernel frees if its process dies."""
    locks = [FileLock(home / "locks" / f"sql-{connection_id}-{number}") for number in range(size)]
    deadline = time.monotonic() + seconds
    while not (held := _take_any(locks)):
        if time.monotonic() >= deadline:
            raise too_busy(size, seconds)
        time.sleep(POLL_SECONDS)
    try:
        yield
    finally:
        held.release()


def _take_any(locks: list[FileLock]) -> FileLock | None:
    for lock in locks:
        with suppress(Timeout):
            lock.acquire(blocking=False)
            return lock
    return None
