from datetime import datetime

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from toolhost.db.base import Base, CreatedAt, Id


class AdminRow(Base):
    __tablename__ = "admins"
    # Runs and the audit log name an account by this id, so it is never used twice.
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[Id]
    username: Mapped[str] = mapped_column(unique=True)
    password_hash: Mapped[str]
    role: Mapped[str]
    created_at: Mapped[CreatedAt]
    signed_in_at: Mapped[datetime | None]


class AdminSessionRow(Base):
    __tablename__ = "admin_sessions"

    token_hash: Mapped[str] = mapped_column(primary_key=True)
    admin_id: Mapped[int] = mapped_column(ForeignKey("admins.id", ondelete="CASCADE"), index=True)
    expires_at: Mapped[datetime]
