"""MySQL and MariaDB. PyMySQL would write values into the text, so the server prepares the statement."""

import math
from contextlib import closing, suppress
from threading import Event, Thread
from typing import Any
from uuid import uuid4

import pymysql
from pymysql.constants import CLIENT, FIELD_TYPE
from pymysql.converters import conversions
from pymysql.cursors import SSCursor

from toolhost.connections.sql.messages import Address, Query, Result, read_only
from toolhost.connections.sql.worker.rights import TooManyRightsError, check_mysql_user
from toolhost.connections.sql.worker.rows import Rows, exact, exact_json
from toolhost.connections.sql.worker.statement import CHANGING, Statement
from toolhost.errors import ConnectionFailedError, SqlError, ToolhostError

_READ_ONLY, _INCOMPLETE_ROLLBACK, _ENDS_TRANSACTION = 1792, 1196, 1399
_AS_TEXT = (FIELD_TYPE.DECIMAL, FIELD_TYPE.NEWDECIMAL, FIELD_TYPE.DATE, FIELD_TYPE.TIME)
_KILL_AGAIN_SECONDS = 0.5
_CONVERSIONS: dict[Any, Any] = {
    **conversions,
    **dict.fromkeys(_AS_TEXT, str),
    **dict.fromkeys((FIELD_TYPE.DATETIME, FIELD_TYPE.TIMESTAMP), lambda text: text.replace(" ", "T")),
    FIELD_TYPE.BIT: int.from_bytes,
    FIELD_TYPE.JSON: exact_json,
}


class Driver:
    def __init__(self, address: Address) -> None:
        self._options = address.options
        self._connection: pymysql.Connection[Any] | None = None
        self._transaction: str | None = None
        self._seconds = 1.0

    def run(self, statement: Statement, query: Query) -> Result:
        self._seconds = query.seconds
        try:
            connection = self._begin(query)
        except (pymysql.Error, OSError) as error:
            self.close()
            raise ConnectionFailedError(f"The database cannot be used: {_message(error)}") from None
        # MySQL's own time limit covers only SELECT, and a statement can lift it.
        is_late, has_ended = Event(), Event()
        timer = Thread(target=self._kill_when_late, args=(connection, is_late, has_ended))
        timer.start()
        try:
            try:
                result = self._execute(connection, statement, query)
            finally:
                has_ended.set()
                timer.join()
            # A SLEEP that is stopped returns as if it had ended.
            if is_late.is_set():
                raise query.too_slow()
            if query.mode == "write":
                connection.commit()
        except pymysql.Error as error:
            raise (
                query.too_slow() if is_late.is_set() else _translated(error, query, connection.open)
            ) from None
        return result

    def reset(self) -> bool:
        """PyMySQL cannot reset a session, so the next one is opened now."""
        is_undone = True
        if (connection := self._connection) is None:
            return True
        with suppress(pymysql.Error), connection.cursor() as cursor:
            if self._transaction:
                cursor.execute("XA END %s", [self._transaction])
                cursor.execute("XA ROLLBACK %s", [self._transaction])
                cursor.execute("SHOW WARNINGS")
                is_undone = all(code != _INCOMPLETE_ROLLBACK for _, code, _ in cursor)
        self.close()
        with suppress(pymysql.Error, OSError, TooManyRightsError):
            # A new object would load the system's certificates again.
            connection.connect()
            self._connection = _checked(connection)
        return is_undone

    def close(self) -> None:
        if self._connection and self._connection.open:
            self._connection.close()
        self._connection = self._transaction = None

    def _begin(self, query: Query) -> "pymysql.Connection[Any]":
        if self._connection:
            try:
                self._connection.ping(reconnect=False)
            except pymysql.Error:
                self.close()
        connection = self._connection = self._connection or _checked(self._connect())
        with connection.cursor() as cursor:
            cursor.execute("SET SESSION sql_select_limit = %s", [query.max_rows + 1])
            if query.mode == "read":
                cursor.execute("SET SESSION TRANSACTION READ ONLY")
            if query.mode == "write":
                connection.begin()
            elif not self._transaction:
                # CREATE and its like commit an ordinary transaction. In this kind, they are refused.
                self._transaction = uuid4().hex
                cursor.execute("XA START %s", [self._transaction])
        return connection

    def _connect(self) -> "pymysql.Connection[Any]":
        return pymysql.connect(
            **self._options,
            conv=_CONVERSIONS,
            autocommit=True,
            client_flag=CLIENT.FOUND_ROWS,
            connect_timeout=math.ceil(self._seconds),
        )

    def _execute(self, connection: "pymysql.Connection[Any]", statement: Statement, query: Query) -> Result:
        rows, names = Rows(query), [f"@toolhost_{number}" for number in range(len(statement.values))]
        # Not in a `with`: closing it reads the rest of the result, and fails on a connection that is lost.
        cursor, count = connection.cursor(SSCursor), 0
        cursor.execute("PREPARE toolhost FROM %s", [statement.text])
        if names:
            cursor.execute("SET " + ", ".join(f"{name} = %s" for name in names), statement.values)
        cursor.execute(f"EXECUTE toolhost USING {', '.join(names)}" if names else "EXECUTE toolhost")
        for row in cursor:
            count += 1
            # Stopping a statement that may write would undo it, so its other rows are skipped.
            if not rows.add((column[0] for column in cursor.description), row) and query.mode == "read":
                self._kill(connection)
                with suppress(pymysql.Error):
                    cursor.close()
                return rows.result
        if statement.command in CHANGING:
            rows.result.changed = count if cursor.description else cursor.rowcount
            rows.result.insert_id = exact(cursor.lastrowid or None)
        cursor.close()
        return rows.result

    def _kill_when_late(
        self, connection: "pymysql.Connection[Any]", is_late: Event, has_ended: Event
    ) -> None:
        """Again and again, since a KILL that comes just before the statement does nothing."""
        while not has_ended.wait(_KILL_AGAIN_SECONDS if is_late.is_set() else self._seconds):
            is_late.set()
            self._kill(connection)

    def _kill(self, connection: "pymysql.Connection[Any]") -> None:
        thread_id = connection.thread_id()  # type: ignore[no-untyped-call]
        with suppress(pymysql.Error, OSError), closing(self._connect()) as other, other.cursor() as cursor:
            cursor.execute("KILL QUERY %s", [thread_id])


def _checked(connection: "pymysql.Connection[Any]") -> "pymysql.Connection[Any]":
    try:
        with connection.cursor() as cursor:
            check_mysql_user(cursor)
    except BaseException:
        connection.close()
        raise
    return connection


def _message(error: Exception) -> str:
    return str(error.args[-1] if error.args else error)


def _translated(error: pymysql.Error, query: Query, is_open: bool) -> ToolhostError:
    code, message = error.args[0] if error.args else None, _message(error)
    if not is_open:
        return query.lost(message)
    if code in (_READ_ONLY, _ENDS_TRANSACTION) and query.mode == "read":
        return read_only("MySQL refuses the statement.")
    if code == _ENDS_TRANSACTION and query.mode == "rehearse":
        return SqlError("MySQL cannot roll this statement back, so it runs only with real writes.")
    return SqlError(message)
