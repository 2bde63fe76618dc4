"""SQLite. The file is opened anew for each query, which is cheap and leaves no state."""

import sqlite3
import time
from contextlib import closing

from toolhost.connections.sql.messages import OWN_TABLES, Address, Query, Result, own_database, read_only
from toolhost.connections.sql.worker.rows import Rows
from toolhost.connections.sql.worker.statement import CHANGING, Statement
from toolhost.errors import ConnectionFailedError, SqlError, ToolhostError

_STEPS_BETWEEN_CHECKS = 1000
_REFUSED_ACTIONS = (
    sqlite3.SQLITE_ATTACH,
    sqlite3.SQLITE_DETACH,
    sqlite3.SQLITE_TRANSACTION,
    sqlite3.SQLITE_SAVEPOINT,
)
_REFUSED_FUNCTIONS = ("load_extension", "fts3_tokenizer")
_DESCRIBING_PRAGMAS = (
    *("table_info", "table_xinfo", "table_list", "foreign_key_list"),
    *("index_list", "index_info", "index_xinfo"),
)
_READABLE_PRAGMAS = ("application_id", "data_version", "page_count", "page_size", "user_version")


class Driver:
    def __init__(self, address: Address) -> None:
        self._path = address.options["path"]
        self._connection: sqlite3.Connection | None = None

    def run(self, statement: Statement, query: Query) -> Result:
        deadline = time.monotonic() + query.seconds
        try:
            connection = self._connection or self._connect(query)
            connection.set_progress_handler(lambda: time.monotonic() > deadline, _STEPS_BETWEEN_CHECKS)
            # A rehearsal that has only read must not keep others from writing.
            if not connection.in_transaction and statement.command != "SELECT":
                connection.execute("BEGIN")
            result = self._execute(connection, statement, query)
            if query.mode == "write":
                connection.commit()
        except sqlite3.Error as error:
            raise _translated(error, query) from None
        return result

    def reset(self) -> bool:
        self.close()
        return True

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _connect(self, query: Query) -> sqlite3.Connection:
        uri = f"{self._path.as_uri()}?mode={'ro' if query.mode == 'read' else 'rw'}"
        # The authorizer is asked only when a statement is compiled.
        connection = self._connection = sqlite3.connect(
            uri, uri=True, timeout=query.seconds, isolation_level=None, cached_statements=0
        )
        try:
            connection.text_factory = lambda data: data.decode(errors="replace")
            connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
            connection.execute("PRAGMA foreign_keys = ON")
            connection.execute(f"PRAGMA query_only = {query.mode == 'read'}")
            ours = connection.execute("SELECT name FROM sqlite_master WHERE name IN (?, ?, ?)", OWN_TABLES)
            if len(ours.fetchall()) == len(OWN_TABLES):
                raise own_database()
        except BaseException:
            self.close()
            raise
        return connection

    def _execute(self, connection: sqlite3.Connection, statement: Statement, query: Query) -> Result:
        rows = Rows(query)
        values = [
            str(one) if isinstance(one, int) and one.bit_length() > 63 else one for one in statement.values
        ]
        connection.set_authorizer(_authorize)
        try:
            # A statement with RETURNING has made all its changes by its first row.
            with closing(connection.execute(statement.text, values)) as cursor:
                for row in cursor:
                    if not rows.add((column[0] for column in cursor.description), row):
                        break
        finally:
            connection.set_authorizer(None)
        if statement.command in CHANGING or (statement.command == "WITH" and not cursor.description):
            (rows.result.changed,) = connection.execute("SELECT changes()").fetchone()
        return rows.result


def _authorize(action: int, first: str | None, second: str | None, *_where: str | None) -> int:
    if action == sqlite3.SQLITE_PRAGMA:
        name = (first or "").lower()
        is_allowed = name in _DESCRIBING_PRAGMAS or (name in _READABLE_PRAGMAS and second is None)
    elif action == sqlite3.SQLITE_FUNCTION:
        is_allowed = (second or "").lower() not in _REFUSED_FUNCTIONS
    else:
        is_allowed = action not in _REFUSED_ACTIONS
    return sqlite3.SQLITE_OK if is_allowed else sqlite3.SQLITE_DENY


def _translated(error: sqlite3.Error, query: Query) -> ToolhostError:
    match getattr(error, "sqlite_errorcode", 0) & 0xFF:
        case sqlite3.SQLITE_INTERRUPT:
            return query.too_slow()
        case sqlite3.SQLITE_READONLY if query.mode == "read":
            return read_only(f"SQLite says: {error}.")
        case sqlite3.SQLITE_AUTH:
            return SqlError("ATTACH, VACUUM and each PRAGMA that changes something are not available.")
        case sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_NOTADB:
            return ConnectionFailedError(f"The database cannot be opened: {error}.")
    return SqlError(str(error))
