from datetime import datetime

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from toolhost.db.base import Base
from toolhost.db.encrypted import Ciphertext
from toolhost.db.tools import ToolRow


class StorageSpaceRow(Base):
    """One tool's use of its quota. A writer locks this row, so writes to a space take turns."""

    __tablename__ = "storage_spaces"

    name: Mapped[str] = mapped_column(primary_key=True)
    tool_id: Mapped[int | None] = mapped_column(ForeignKey(ToolRow.id, ondelete="CASCADE"), index=True)
    key_count: Mapped[int] = mapped_column(default=0)
    byte_count: Mapped[int] = mapped_column(default=0)


class StorageEntryRow(Base):
    __tablename__ = "storage_entries"
    __table_args__ = (Index(None, "space", "expires_at"),)

    space: Mapped[str] = mapped_column(
        ForeignKey("storage_spaces.name", ondelete="CASCADE"), primary_key=True
    )
    key_hash: Mapped[str] = mapped_column(primary_key=True)
    """Keys are encrypted too: a cache's key is often a URL with a token in it."""
    size: Mapped[int]
    expires_at: Mapped[datetime | None]
    key: Mapped[Ciphertext]
    content: Mapped[Ciphertext]
