"""The few statements that every run executes, sent to SQLite without SQLAlchemy's work for each execution.

That work takes longer than a whole trivial run when requests come one at a time and caches are cold.
"""

from collections.abc import Callable, Mapping
from threading import Lock
from typing import Any

from sqlalchemy import Engine, Insert, Select
from sqlalchemy.pool import PoolProxiedConnection
from sqlalchemy.sql.compiler import SQLCompiler

Statement = Select[*tuple[Any, ...]] | Insert
Converter = Callable[[Any], Any] | None


class PreparedStatements:
    """One connection that threads take turns at: a lock is quicker than SQLite's sleeping for its own."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._lock = Lock()
        self._connection: PoolProxiedConnection | None = None
        self._compiled: dict[Statement, tuple[str, list[tuple[str, Converter]], list[Converter]]] = {}

    def execute(self, statement: Statement, values: Mapping[str, object]) -> list[list[Any]]:
        """An insert is committed when this returns."""
        with self._lock:
            sql, inputs, outputs = self._compiled.get(statement) or self._compile(statement)
            bound = [convert(values[name]) if convert else values[name] for name, convert in inputs]
            rows = self._cursor.execute(sql, bound).fetchall()
        return [
            [convert(value) if convert else value for convert, value in zip(outputs, row, strict=True)]
            for row in rows
        ]

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
            self._connection = None
            self._compiled.clear()

    def _compile(self, statement: Statement) -> tuple[str, list[tuple[str, Converter]], list[Converter]]:
        if self._connection is None:
            self._connection = self._engine.raw_connection()
            driver: Any = self._connection.driver_connection
            self._connection.detach()
            driver.isolation_level = None
            self._cursor = driver.cursor()
        dialect = self._engine.dialect
        compiled = statement.compile(dialect=dialect)
        assert isinstance(compiled, SQLCompiler)
        names = compiled.positiontup or []
        inputs: list[tuple[str, Converter]] = [
            (name, compiled.binds[name].type.dialect_impl(dialect).bind_processor(dialect)) for name in names
        ]
        columns = statement.selected_columns if isinstance(statement, Select) else ()
        outputs: list[Converter] = [
            column.type.dialect_impl(dialect).result_processor(dialect, None) for column in columns
        ]
        self._compiled[statement] = compiled.string, inputs, outputs
        return self._compiled[statement]
