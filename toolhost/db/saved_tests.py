from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from toolhost.db.base import Base, CreatedAt, Id


class SavedTestRow(Base):
    """A copy of a run, so that it outlives the record of runs."""

    __tablename__ = "saved_tests"
    __table_args__ = (UniqueConstraint("tool_id", "name"), {"sqlite_autoincrement": True})

    id: Mapped[Id]
    tool_id: Mapped[int] = mapped_column(ForeignKey("tools.id", ondelete="CASCADE"))
    name: Mapped[str]
    author: Mapped[str]
    created_at: Mapped[CreatedAt]
    run: Mapped[bytes] = mapped_column(deferred=True)
    """The Run with the expected outcome, as JSON."""
    recording: Mapped[bytes] = mapped_column(deferred=True)
