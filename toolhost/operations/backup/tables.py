"""A database's tables as a backup sees them: read from the database itself, so at any revision."""

from base64 import b64decode, b64encode
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any

from sqlalchemy import (
    JSON,
    Column,
    Connection,
    DateTime,
    LargeBinary,
    MetaData,
    Table,
    create_engine,
    func,
    inspect,
    select,
    table,
    text,
)

from toolhost.db.schema import is_search_structure, upgrade

_LEFT_OUT = ("alembic_version", "budget_holds", "job_workers", "leases", "mcp_cancellations")


@cache
def rows_when_new(revision: str) -> dict[str, int]:
    """Our tables at that revision, with how many rows the migrations put in each."""
    engine = create_engine("sqlite://")
    with engine.begin() as connection:
        upgrade(connection, revision)
        names = [name for name in inspect(connection).get_table_names() if _is_copied(name)]
        counts = {name: count_rows(connection, name) for name in names}
    engine.dispose()
    return counts


def count_rows(connection: Connection, name: str) -> int:
    return connection.execute(select(func.count()).select_from(table(name))).scalar_one()


def our_tables(connection: Connection, revision: str) -> list[Table]:
    """The database may also hold another program's tables."""
    metadata = MetaData()
    metadata.reflect(connection, only=list(rows_when_new(revision)))
    return list(metadata.tables.values())


def copied_columns(of: Table) -> list[Column[Any]]:
    return [column for column in of.columns if _is_copied(column.name)]


def _is_copied(name: str) -> bool:
    """Triggers and generated columns fill the search structures again."""
    return not is_search_structure(name) and name not in _LEFT_OUT


@dataclass(frozen=True)
class Codec:
    to_json: Callable[[Any], object]
    from_json: Callable[[Any], object]


def codec_of(column: Column[Any]) -> Codec | None:
    if isinstance(column.type, LargeBinary):
        return Codec(lambda data: b64encode(data).decode(), b64decode)
    if isinstance(column.type, DateTime):
        return Codec(datetime.isoformat, datetime.fromisoformat)
    return None


def holds_json(column: Column[Any]) -> bool:
    """Such a column travels as its text, which keeps JSON's null apart from SQL's."""
    return isinstance(column.type, JSON)


def last_id(connection: Connection, of: Table) -> int | None:
    if connection.dialect.name == "sqlite":
        query = "SELECT seq FROM sqlite_sequence WHERE name = :table"
    elif of.autoincrement_column is not None:
        query = "SELECT pg_sequence_last_value(pg_get_serial_sequence(:table, :column))"
    else:
        return None
    return connection.scalar(text(query), _naming(of))  # type: ignore[no-any-return]


def continue_ids(connection: Connection, of: Table, after: int | None) -> None:
    if (column := of.autoincrement_column) is None:
        return
    highest = max(after or 0, connection.scalar(select(func.max(column))) or 0)
    values = {**_naming(of), "highest": highest}
    if connection.dialect.name == "sqlite":
        connection.execute(text("DELETE FROM sqlite_sequence WHERE name = :table"), values)
        connection.execute(text("INSERT INTO sqlite_sequence VALUES (:table, :highest)"), values)
    elif highest:
        connection.execute(text("SELECT setval(pg_get_serial_sequence(:table, :column), :highest)"), values)


def _naming(of: Table) -> dict[str, object]:
    return {"table": of.name, "column": getattr(of.autoincrement_column, "name", None)}
