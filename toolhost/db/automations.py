from datetime import datetime

from sqlalchemy import ForeignKey, Index, UniqueConstraint, select
from sqlalchemy.orm import Mapped, Session, mapped_column, relationship

from toolhost.db.base import Base, Id, Json, now
from toolhost.db.personas import PersonaRow
from toolhost.db.tools import ToolRow


class AutomationRow(Base):
    __tablename__ = "automations"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)
    tool_id: Mapped[int | None] = mapped_column(ForeignKey("tools.id", ondelete="RESTRICT"), index=True)
    persona_id: Mapped[int | None] = mapped_column(ForeignKey("personas.id", ondelete="RESTRICT"), index=True)
    reply: Mapped[str | None]
    params: Mapped[Json]
    trigger: Mapped[str]
    cron: Mapped[str | None]
    time_zone: Mapped[str]
    categories: Mapped[Json]
    """As the admin wrote them."""
    category_ids: Mapped[Json]
    forum_url: Mapped[str | None]
    """Of the site whose ids those are."""
    enabled: Mapped[bool]
    next_run_at: Mapped[datetime | None]

    tool: Mapped[ToolRow | None] = relationship(lazy="selectin")
    persona: Mapped[PersonaRow | None] = relationship(lazy="selectin")


class FiringRow(Base):
    """One occasion on which an automation was set off."""

    __tablename__ = "automation_firings"
    __table_args__ = (
        UniqueConstraint("automation_id", "key"),
        Index(None, "automation_id", "id"),
        {"sqlite_autoincrement": True},
    )

    id: Mapped[Id]
    automation_id: Mapped[int] = mapped_column(ForeignKey("automations.id", ondelete="CASCADE"))
    key: Mapped[str]
    """The same for the same event or time."""
    cause: Mapped[str]
    state: Mapped[str]
    message: Mapped[str | None]
    run_id: Mapped[str | None]
    conversation_id: Mapped[str | None]
    created_at: Mapped[datetime] = mapped_column(default=now, index=True)


def automations_using(session: Session, tool_id: int) -> list[str]:
    return sorted(session.scalars(select(AutomationRow.name).filter_by(tool_id=tool_id)))


def automations_asking(session: Session, persona_id: int) -> list[str]:
    return sorted(session.scalars(select(AutomationRow.name).filter_by(persona_id=persona_id)))
