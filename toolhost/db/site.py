from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from toolhost.db.base import Base, Id


class SiteRow(Base):
    """There is exactly one, made by a migration."""

    __tablename__ = "site"

    id: Mapped[Id]
    title: Mapped[str]
    description: Mapped[str]
    url: Mapped[str | None]
    forum_url: Mapped[str | None]
    forum_bot_username: Mapped[str | None]
    forum_key_secret_id: Mapped[int | None] = mapped_column(ForeignKey("secrets.id"))
    forum_webhook_secret_id: Mapped[int | None] = mapped_column(ForeignKey("secrets.id"))
