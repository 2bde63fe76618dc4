"""Finds the test that leaves a database connection open.

The driver warns only when the garbage collector finds the connection, which is in some later test.
"""

import threading

from sqlalchemy import Pool, event

open_connections = {}
"""Of every engine in this process, each with the name of the thread that last used it."""


@event.listens_for(Pool, "checkout")
def _used(connection, _record, _proxy):
    open_connections[connection] = threading.current_thread().name


@event.listens_for(Pool, "close")
@event.listens_for(Pool, "close_detached")
def _closed(connection, _record=None):
    open_connections.pop(connection, None)
