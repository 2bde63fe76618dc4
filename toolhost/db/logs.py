from sqlalchemy.orm import Mapped

from toolhost.db.base import Base, CreatedAt, Id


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
    action: Mapped[str]
    subject: Mapped[str]
    created_at: Mapped[CreatedAt]
