"""The connection pool of every engine, DBOS's too."""

import logging
from typing import Self

from sqlalchemy import QueuePool
from sqlalchemy.pool import ConnectionPoolEntry, PoolProxiedConnection

from toolhost.errors import UnavailableError

# A pool logs its routine under the name of its class, which here is not below SQLAlchemy's quiet logger.
logging.getLogger(__name__).setLevel(logging.WARNING)


class ClosablePool(QueuePool):
    """Once disposed of, it gives out no connection, and closes each one that comes back.

    SQLAlchemy's own pool goes on working, so a thread that ends late leaves a connection open in it.
    """

    _is_closed = False

    def connect(self) -> PoolProxiedConnection:
        if self._is_closed:
            raise UnavailableError("The database cannot be used: this Toolhost is closed.")
        return super().connect()

    def dispose(self) -> None:
        self._is_closed = True
        super().dispose()

    def recreate(self) -> Self:
        """`Engine.dispose` asks for the pool to go on with."""
        return self

    def _do_return_conn(self, record: ConnectionPoolEntry) -> None:
        """Not the `checkin` event, since `dispose` could come between that and the return to the queue."""
        super()._do_return_conn(record)
        if self._is_closed:
            self.dispose()
