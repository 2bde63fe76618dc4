from datetime import UTC, datetime
from typing import Annotated, Any, ClassVar, TypeVar, cast

from sqlalchemy import (
    JSON,
    BigInteger,
    DateTime,
    Dialect,
    Integer,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    select,
)
from sqlalchemy.orm import DeclarativeBase, Session, mapped_column

from toolhost.text import storable

MAX_ID = 2**63 - 1


def is_id(number: int) -> bool:
    """Numbers come from URLs and scripts, and the drivers raise on one that no column can hold."""
    return 0 < number <= MAX_ID


def now() -> datetime:
    return datetime.now(UTC)


class UtcDateTime(TypeDecorator[datetime]):
    """Aware on the way in and out, although SQLite keeps no offset."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class StorableText(TypeDecorator[str]):
    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and storable(value)


# SQLite counts up only a column that is declared INTEGER, which there has 64 bits.
BigId = BigInteger().with_variant(Integer, "sqlite")

Id = Annotated[int, mapped_column(BigId, primary_key=True)]
CreatedAt = Annotated[datetime, mapped_column(default=now)]
Json = Annotated[Any, mapped_column(JSON(none_as_null=True))]


class Base(DeclarativeBase):
    # Named constraints let a migration alter them on SQLite too.
    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "fk": "fk_%(table_name)s_%(column_0_N_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    type_annotation_map: ClassVar = {str: StorableText, datetime: UtcDateTime, int: BigId}


def table_of(row: type[Base]) -> Table:
    """A statement on the table skips the ORM's work, which is most of the time that a small one takes."""
    return cast(Table, row.__table__)


Record = TypeVar("Record", bound=Base)


def row_by_id(session: Session, table: type[Record], row_id: int, *, lock: bool = False) -> Record | None:
    return session.get(table, row_id, with_for_update=lock) if is_id(row_id) else None


def row_by_id_or_name(session: Session, table: type[Record], id_or_name: int | str) -> Record | None:
    if isinstance(id_or_name, str):
        return session.scalar(select(table).filter_by(name=id_or_name))
    return row_by_id(session, table, id_or_name)
