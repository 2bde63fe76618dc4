from datetime import datetime

from sqlalchemy import ForeignKey, Index, insert
from sqlalchemy.orm import Mapped, mapped_column

from toolhost.db.base import Base, table_of


class RunRow(Base):
    __tablename__ = "runs"
    # Every run pays for every index. tools/run_history.py serves all filters from these two.
    __table_args__ = (
        Index(None, "tool_id", "source", "outcome", "id"),
        Index(None, "source", "outcome", "id"),
    )

    id: Mapped[str] = mapped_column(primary_key=True)
    """Sorts by starting time."""
    tool_id: Mapped[int | None]
    """No foreign key: the record of what a tool did outlives the tool."""
    tool_name: Mapped[str]
    version: Mapped[int | None]
    source: Mapped[str]
    caller: Mapped[str | None]
    """Such as key:7."""
    conversation_id: Mapped[str | None] = mapped_column(
        ForeignKey("conversations.public_id", ondelete="CASCADE")
    )
    """Whose turn made the run. The run holds its text, and so goes with it."""
    hook: Mapped[str | None]
    """The entry point, unless it was `invoke`."""
    outcome: Mapped[str]
    error_kind: Mapped[str | None]
    started_at: Mapped[datetime]
    wall_ms: Mapped[float]
    run: Mapped[bytes]
    """The Run, as JSON."""
    recording: Mapped[bytes | None]
    messages_chunk: Mapped[bytes | None]
    """The recording's `context.messages`, which its conversation keeps."""


INSERT_RUN = insert(table_of(RunRow))
