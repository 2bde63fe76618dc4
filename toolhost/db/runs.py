from datetime import datetime

from sqlalchemy import Index, text
from sqlalchemy.orm import Mapped, mapped_column

from toolhost.db.base import Base

_NOT_OK = text("outcome != 'ok'")


class RunRow(Base):
    __tablename__ = "runs"
    # Every run pays for every index, so those by outcome leave out the usual one.
    __table_args__ = (
        Index(None, "tool_id", "id"),
        Index(None, "source", "id"),
        Index(None, "outcome", "id", sqlite_where=_NOT_OK),
        Index(None, "tool_id", "outcome", "id", sqlite_where=_NOT_OK),
    )

    id: Mapped[str] = mapped_column(primary_key=True)
    """Sorts by starting time."""
    tool_id: Mapped[int | None]
    """No foreign key: the record of what a tool did outlives the tool."""
    tool_name: Mapped[str]
    version: Mapped[int | None]
    source: Mapped[str]
    outcome: Mapped[str]
    error_kind: Mapped[str | None]
    started_at: Mapped[datetime]
    wall_ms: Mapped[float]
    run: Mapped[bytes]
    """The Run, as JSON."""
    recording: Mapped[bytes | None]
