from datetime import datetime

from sqlalchemy import ForeignKey, UniqueConstraint, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from toolhost.db.base import Base, CreatedAt, Id, Json, now


class PersonaRow(Base):
    __tablename__ = "personas"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)
    version: Mapped[int]
    model_id: Mapped[int | None] = mapped_column(ForeignKey("models.id", ondelete="RESTRICT"))
    created_at: Mapped[CreatedAt]
    updated_at: Mapped[datetime] = mapped_column(default=now, onupdate=now)


class PersonaVersionRow(Base):
    """Never changed once written."""

    __tablename__ = "persona_versions"
    __table_args__ = (UniqueConstraint("persona_id", "number"),)

    id: Mapped[Id]
    persona_id: Mapped[int] = mapped_column(ForeignKey("personas.id", ondelete="CASCADE"))
    number: Mapped[int]
    spec: Mapped[Json]
    tool_ids: Mapped[Json]
    """By the names in `spec`, so that a tool stays attached when it is renamed."""
    author: Mapped[str]
    git_commit: Mapped[str | None]
    created_at: Mapped[CreatedAt]


class PersonaToolRow(Base):
    """The current version's tools, which the database will not let go."""

    __tablename__ = "persona_tools"

    persona_id: Mapped[int] = mapped_column(ForeignKey("personas.id", ondelete="CASCADE"), primary_key=True)
    tool_id: Mapped[int] = mapped_column(
        ForeignKey("tools.id", ondelete="RESTRICT"), primary_key=True, index=True
    )


class PersonaCaseRow(Base):
    """A test. It copies its conversation, and so outlives it."""

    __tablename__ = "persona_cases"
    __table_args__ = (UniqueConstraint("persona_id", "name"), {"sqlite_autoincrement": True})

    id: Mapped[Id]
    persona_id: Mapped[int] = mapped_column(ForeignKey("personas.id", ondelete="CASCADE"))
    name: Mapped[str]
    spec: Mapped[Json]
    tool_ids: Mapped[Json]
    """By the names in `spec`, so that the test follows a tool that is renamed."""
    author: Mapped[str]
    updated_at: Mapped[datetime] = mapped_column(default=now, onupdate=now)


def attached_to(session: Session, tool_id: int) -> list[str]:
    """The names of the personas that use a tool."""
    query = select(PersonaRow.name).join(PersonaToolRow).where(PersonaToolRow.tool_id == tool_id)
    return sorted(session.scalars(query))
