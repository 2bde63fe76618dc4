from datetime import datetime

from sqlalchemy import ForeignKey, Select, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from toolhost.db.base import Base, CreatedAt, Id, Json, now
from toolhost.db.encrypted import Ciphertext
from toolhost.errors import NotFoundError
from toolhost.text import clip


class SecretRow(Base):
    """Any row with a foreign key to a secret counts as its user, and keeps it from being deleted."""

    __tablename__ = "secrets"

    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)
    value: Mapped[Ciphertext]
    hosts: Mapped[Json]
    created_at: Mapped[CreatedAt]
    updated_at: Mapped[datetime] = mapped_column(default=now, onupdate=now)


class SecretBindingRow(Base):
    __tablename__ = "secret_bindings"

    tool_id: Mapped[int] = mapped_column(ForeignKey("tools.id", ondelete="CASCADE"), primary_key=True)
    alias: Mapped[str] = mapped_column(primary_key=True)
    secret_id: Mapped[int] = mapped_column(ForeignKey("secrets.id"), index=True)


def find_secret(session: Session, name: str) -> SecretRow | None:
    return session.scalar(select(SecretRow).filter_by(name=name))


def secret_row(session: Session, name: str) -> SecretRow:
    if (row := find_secret(session, name)) is None:
        raise unknown_secret(name)
    return row


def unknown_secret(name: str) -> NotFoundError:
    return NotFoundError(
        f"There is no secret named {clip(name, 100)!r}. "
        "Add it on the Secrets page, or with `toolhost secret set`."
    )


def bindings_of(tool_id: int) -> Select[str, str]:
    """Each bound alias, with its secret's name."""
    query = select(SecretBindingRow.alias, SecretRow.name).join_from(SecretBindingRow, SecretRow)
    return query.where(SecretBindingRow.tool_id == tool_id)
