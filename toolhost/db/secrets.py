from datetime import datetime

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from toolhost.db.base import Base, CreatedAt, Id, Json, now
from toolhost.db.encrypted import Ciphertext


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
