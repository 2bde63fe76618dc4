import time
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from sqlalchemy import Delete

from toolhost.db.database import Database

DELETED_AT_ONCE = 500
_ASKED_AT_ONCE = 5000

Value = TypeVar("Value")


def in_batches(values: Iterable[Value]) -> list[list[Value]]:
    """Each is short enough for an IN list."""
    listed = list(values)
    return [listed[start : start + _ASKED_AT_ONCE] for start in range(0, len(listed), _ASKED_AT_ONCE)]


def paced(between_batches: Callable[[], None]) -> Iterator[None]:
    """An endless loop of short transactions, which lets others write between them."""
    while True:
        started = time.monotonic()
        yield
        # SQLite keeps no queue: a waiting writer gets its turn only if it finds the lock free.
        time.sleep(time.monotonic() - started)
        between_batches()


def delete_in_batches(database: Database, batch: Delete, between_batches: Callable[[], None]) -> int:
    """Repeats `batch` until it finds nothing."""
    deleted = 0
    for _ in paced(between_batches):
        with database.write() as session:
            count = session.connection().execute(batch).rowcount
        if not count:
            break
        deleted += count
    return deleted
