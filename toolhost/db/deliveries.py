from sqlalchemy import Index
from sqlalchemy.orm import Mapped, mapped_column

from toolhost.db.base import Base, CreatedAt, Id


class DeliveryRow(Base):
    """An event that the live site's webhook reported, and what became of it."""

    __tablename__ = "webhook_deliveries"
    __table_args__ = (Index(None, "outcome", "id"), {"sqlite_autoincrement": True})

    id: Mapped[Id]
    key: Mapped[str | None] = mapped_column(unique=True)
    """The same each time that one event is delivered."""
    event: Mapped[str]
    subject: Mapped[str | None]
    url: Mapped[str | None]
    username: Mapped[str | None]
    outcome: Mapped[str]
    detail: Mapped[str | None]
    automations: Mapped[int] = mapped_column(default=0)
    requests: Mapped[int] = mapped_column(default=0)
    conversation_id: Mapped[str | None]
    message_key: Mapped[str | None] = mapped_column(index=True)
    """Names the private message, if it happened in one."""
    created_at: Mapped[CreatedAt]
