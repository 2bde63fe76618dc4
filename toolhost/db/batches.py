import time
from collections.abc import Callable

from sqlalchemy import Delete

from toolhost.db.database import Database

DELETED_AT_ONCE = 500


def delete_in_batches(database: Database, batch: Delete, between_batches: Callable[[], None]) -> int:
    """Repeats `batch` until it finds nothing, in short transactions, so that others write meanwhile."""
    deleted = 0
    while True:
        started = time.monotonic()
        with database.write() as session:
            count = session.connection().execute(batch).rowcount
        if not count:
            return deleted
        deleted += count
        # SQLite keeps no queue: a waiting writer gets its turn only if it finds the lock free.
        time.sleep(time.monotonic() - started)
        between_batches()
