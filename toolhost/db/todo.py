from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from toolhost.db.base import Base, Id, Json


class TodoRow(Base):
    """Something that an import left to do, for a tool or for a persona."""

    __tablename__ = "todo_items"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[Id]
    tool_id: Mapped[int | None] = mapped_column(ForeignKey("tools.id", ondelete="CASCADE"), index=True)
    persona_id: Mapped[int | None] = mapped_column(ForeignKey("personas.id", ondelete="CASCADE"), index=True)
    kind: Mapped[str]
    message: Mapped[str]
    awaits: Mapped[Json]
