from datetime import datetime

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from toolhost.db.base import Base, CreatedAt, Id, Json, now


class ToolRow(Base):
    __tablename__ = "tools"
    # An id is never used twice, so nothing kept for a deleted tool can pass to a new one.
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[Id]
    tool_name: Mapped[str] = mapped_column(unique=True)
    name: Mapped[str] = mapped_column(unique=True)
    # Copied from the current version, so that a list loads no scripts.
    summary: Mapped[str] = mapped_column(default="")
    keywords: Mapped[str] = mapped_column(default="")
    """Names, summary and description, case-folded here because SQLite folds only ASCII."""
    imports: Mapped[Json | None]
    """The libraries and packages that it names, if any."""
    enabled: Mapped[bool] = mapped_column(default=True)
    version: Mapped[int]
    created_at: Mapped[CreatedAt]
    updated_at: Mapped[datetime] = mapped_column(default=now, onupdate=now)


class ToolVersionRow(Base):
    """Never changed once written."""

    __tablename__ = "tool_versions"
    __table_args__ = (UniqueConstraint("tool_id", "number"),)

    id: Mapped[Id]
    tool_id: Mapped[int] = mapped_column(ForeignKey("tools.id", ondelete="CASCADE"))
    number: Mapped[int]
    spec: Mapped[Json]
    compiled: Mapped[Json | None]
    """Null for classic JavaScript."""
    author: Mapped[str]
    git_commit: Mapped[str | None]
    created_at: Mapped[CreatedAt]


class ToolDependencyRow(Base):
    """A name under the current version's `uses`."""

    __tablename__ = "tool_dependencies"

    tool_id: Mapped[int] = mapped_column(ForeignKey("tools.id", ondelete="CASCADE"), primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True, index=True)
    used_id: Mapped[int | None] = mapped_column(ForeignKey("tools.id", ondelete="SET NULL"), index=True)
