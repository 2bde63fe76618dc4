"""PostgreSQL, through libpq's extended protocol, which takes one statement and binds on the server."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

import psycopg
from psycopg import pq
from psycopg.abc import Buffer
from psycopg.adapt import Loader, PyFormat, Transformer
from psycopg.pq.abc import PGresult
from psycopg.types.json import set_json_loads
from psycopg.types.numeric import Int4
from psycopg.types.string import TextLoader

from toolhost.connections.sql.messages import (
    OWN_TABLES,
    Address,
    Query,
    Result,
    own_database,
    read_only,
    too_large,
)
from toolhost.connections.sql.worker.rights import check_postgresql_user
from toolhost.connections.sql.worker.rows import Rows, exact_json
from toolhost.connections.sql.worker.statement import CHANGING, READING, Statement
from toolhost.errors import ConnectionFailedError, SqlError, ToolhostError

# Python's own types would round these, or refuse values such as 'infinity'.
_PARSED = ("bool", "int2", "int4", "int8", "oid", "float4", "float8", "bytea", "json", "jsonb")
_TIMES = ("timestamp", "timestamptz", "timetz")
_WHOLE_HOURS = re.compile(r"(?<=:\d\d)((?:\.\d+)?[+-]\d\d)$")
_CANCELLED, _READ_ONLY = "57014", "25006"
_CANCEL_SECONDS = 1
_OUT_OF_MEMORY = re.compile("out of memory|cannot allocate memory|lost synchronization")
# A session's settings would be lost, or leak, behind a pooler such as PgBouncer.
_SETTINGS = (
    "SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = iso_8601; SET LOCAL extra_float_digits = 1; "
    "SET LOCAL standard_conforming_strings = on; SET LOCAL statement_timeout = {ms}"
)
_WATCH_CLIENT = "SET LOCAL client_connection_check_interval = 500"
"""Ends a query that catches its own cancellation, once this process is gone."""


class _IsoLoader(Loader):
    def load(self, data: Buffer) -> str:
        text = bytes(data).decode()
        return text if text.endswith("BC") else _WHOLE_HOURS.sub(r"\1:00", text.replace(" ", "T"))


class Driver:
    def __init__(self, address: Address) -> None:
        self._address = address
        self._connection: psycopg.Connection | None = None
        self._settings = _SETTINGS

    def run(self, statement: Statement, query: Query) -> Result:
        try:
            connection = self._begin(query)
        except psycopg.Error as error:
            self.close()
            raise ConnectionFailedError(f"The database cannot be used: {error}") from None
        try:
            result = _execute(connection, statement, query)
            if query.mode != "read":
                connection.execute("COMMIT" if query.mode == "write" else "RELEASE statement")
        except psycopg.Error as error:
            failure = _translated(error, query, is_lost=connection.broken)
            if query.mode == "rehearse":
                with suppress(psycopg.Error):
                    connection.execute("ROLLBACK TO statement")
            raise failure from None
        return result

    def reset(self) -> bool:
        try:
            if connection := self._connection:
                connection.rollback()
                connection.execute("DISCARD ALL")
        except psycopg.Error:
            self.close()
        return True

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _begin(self, query: Query) -> psycopg.Connection:
        if self._connection:
            # The server may have closed it meanwhile. The script's statement has not been sent yet.
            with suppress(psycopg.OperationalError):
                return self._begin_on(self._connection, query)
            self.close()
        return self._begin_on(self._connect(query), query)

    def _begin_on(self, connection: psycopg.Connection, query: Query) -> psycopg.Connection:
        settings = self._settings.format(ms=math.ceil(query.seconds * 1000))
        if query.mode == "read":
            # After its first query, a transaction stays read-only. For old servers, see rights.py.
            connection.execute(f"BEGIN READ ONLY; {settings}; SELECT 1")
        elif query.mode == "write":
            connection.execute(f"BEGIN; {settings}")
        else:
            # No commit will come to check the deferred constraints.
            is_new = connection.info.transaction_status == pq.TransactionStatus.IDLE
            begin = "BEGIN; SET CONSTRAINTS ALL IMMEDIATE; " if is_new else ""
            connection.execute(f"{begin}SAVEPOINT statement; {settings}")
        return connection

    def _connect(self, query: Query) -> psycopg.Connection:
        defaults = {"application_name": "toolhost", "connect_timeout": math.ceil(query.seconds)}
        conninfo = psycopg.conninfo.make_conninfo(
            "", **{**defaults, **self._address.options, "client_encoding": "UTF8"}
        )
        connection = self._connection = psycopg.connect(conninfo, autocommit=True, prepare_threshold=None)
        tables = "SELECT DISTINCT relname FROM pg_catalog.pg_class WHERE relname = ANY(%s)"
        try:
            if connection.execute(tables, [list(OWN_TABLES)]).rowcount == len(OWN_TABLES):
                raise own_database()
            check_postgresql_user(connection, writable=self._address.writable)
        except BaseException:
            self.close()
            raise
        # Servers before version 14, and those on Windows, lack it.
        with suppress(psycopg.Error), connection.transaction():
            connection.execute(_WATCH_CLIENT)
            self._settings = f"{_SETTINGS}; {_WATCH_CLIENT}"
        for kind in connection.adapters.types:
            if kind.name not in _PARSED:
                connection.adapters.register_loader(
                    kind.oid, _IsoLoader if kind.name in _TIMES else TextLoader
                )
        set_json_loads(exact_json, connection)
        return connection


def _execute(connection: psycopg.Connection, statement: Statement, query: Query) -> Result:
    text, values, rows = statement.text, statement.values, Rows(query)
    # Cancelling would undo a transaction that may write. A cursor ends early without that.
    only_reads = statement.command in READING and not (CHANGING - {"REPLACE"} | {"INTO"}) & set(
        statement.words
    )
    has_cursor = query.mode != "read" and only_reads
    if has_cursor:
        list(_results(connection, f"DECLARE result NO SCROLL CURSOR FOR {text}", values))
        text, values = f"FETCH {query.max_rows + 1} FROM result", []
    loaders, is_cancelled = Transformer(connection), False
    try:
        for answer in _results(connection, text, values):
            if answer.status != pq.ExecStatus.SINGLE_TUPLE:
                if (answer.command_status or b"").decode().partition(" ")[0] in CHANGING:
                    rows.result.changed = answer.command_tuples
            elif not rows.result.truncated:
                loaders.set_pgresult(answer, set_loaders=not rows.result.rows)
                names = ((answer.fname(column) or b"").decode() for column in range(answer.nfields))
                if not rows.add(names, loaders.load_row(0, tuple)) and query.mode == "read":
                    is_cancelled = True
                    connection.cancel_safe(timeout=_CANCEL_SECONDS)
    except psycopg.Error:
        if not is_cancelled:
            raise
    if has_cursor:
        connection.execute("CLOSE result")
    return rows.result


def _results(connection: psycopg.Connection, text: str, values: Sequence[object]) -> Iterator[PGresult]:
    """A row at a time. `Cursor.stream` does that too, but refuses a statement that has no rows."""
    dumpers, link, failure = Transformer(connection), connection.pgconn, None
    # As for a literal: psycopg's smallint would overflow in `:a * :b`.
    typed = [Int4(one) if type(one) is int and one.bit_length() < 32 else one for one in values]
    dumped = dumpers.dump_sequence(typed, [PyFormat.TEXT] * len(typed))
    link.send_query_params(text.encode(), dumped, dumpers.types)
    link.set_single_row_mode()
    while (answer := link.get_result()) is not None:
        if answer.status == pq.ExecStatus.FATAL_ERROR:
            failure = failure or psycopg.errors.error_from_result(answer)
        else:
            yield answer
    if failure:
        raise failure


def _translated(error: psycopg.Error, query: Query, *, is_lost: bool) -> ToolhostError:
    details = error.diag
    message = details.message_primary or str(error)
    if error.sqlstate is None and _OUT_OF_MEMORY.search(str(error)):
        return too_large()
    if is_lost:
        return query.lost(message)
    if error.sqlstate == _CANCELLED:
        return query.too_slow()
    if error.sqlstate == _READ_ONLY and query.mode == "read":
        return read_only(f"PostgreSQL says: {message}.")
    return SqlError(" ".join(filter(None, (f"{message}.", details.message_detail, details.message_hint))))
