from datetime import datetime

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column, relationship

from toolhost.db.admins import AdminRow
from toolhost.db.base import Base, CreatedAt, Id, Json


class ApiKeyRow(Base):
    __tablename__ = "api_keys"
    # Conversations name their owner by this id, so it is never used twice.
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[Id]
    name: Mapped[str]
    digest: Mapped[str] = mapped_column(unique=True)
    hint: Mapped[str]
    owner_id: Mapped[int | None] = mapped_column(ForeignKey(AdminRow.id))
    first_id: Mapped[int | None]
    """Of the earliest key that this one replaces."""
    scopes: Mapped[Json]
    rate_limit: Mapped[int | None]
    created_at: Mapped[CreatedAt]
    expires_at: Mapped[datetime | None]
    revoked_at: Mapped[datetime | None]
    last_used_at: Mapped[datetime | None]

    account: Mapped[AdminRow | None] = relationship(lazy="selectin")

    @property
    def owned_by(self) -> str | None:
        return self.account.username if self.account else None


class IdempotentRequestRow(Base):
    """Whoever inserts the row does the work. It has no response until that is done."""

    __tablename__ = "idempotent_requests"

    api_key_id: Mapped[int] = mapped_column(ForeignKey("api_keys.id", ondelete="CASCADE"), primary_key=True)
    token: Mapped[str] = mapped_column(primary_key=True)
    request_digest: Mapped[str]
    response: Mapped[bytes | None]
    created_at: Mapped[datetime] = mapped_column(index=True)
