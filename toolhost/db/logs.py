from sqlalchemy.orm import Mapped, mapped_column

from toolhost.db.base import Base, CreatedAt, Id, Json


class ErrorLogRow(Base):
    __tablename__ = "error_log"

    id: Mapped[Id]
    source: Mapped[str]
    subject: Mapped[str]
    message: Mapped[str]
    run_id: Mapped[str | None]
    created_at: Mapped[CreatedAt]


class AuditLogRow(Base):
    __tablename__ = "audit_log"

    id: Mapped[Id]
    actor: Mapped[str]
    caller: Mapped[str | None]
    action: Mapped[str]
    subject: Mapped[str]
    changes: Mapped[Json] = mapped_column(server_default="[]")
    note: Mapped[str] = mapped_column(server_default="")
    created_at: Mapped[CreatedAt]
