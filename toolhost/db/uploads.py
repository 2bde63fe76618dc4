from sqlalchemy.orm import Mapped, mapped_column

from toolhost.db.base import Base, CreatedAt


class UploadRow(Base):
    """One user's claim to a file. Rows with the same `sha1` share its bytes."""

    __tablename__ = "uploads"

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    sha1: Mapped[str] = mapped_column(index=True)
    short_url: Mapped[str]
    filename: Mapped[str]
    forum_url: Mapped[str | None]
    """Set where a live forum holds the bytes, not our file store."""
    user_id: Mapped[int | None]
    username: Mapped[str | None]
    created_at: Mapped[CreatedAt] = mapped_column(index=True)
    """Moves on when the same user uploads the same file again, as retention counts from it."""


class FileRemovalRow(Base):
    """A file whose records were deleted, and which may still be in the store."""

    __tablename__ = "upload_removals"

    sha1: Mapped[str] = mapped_column(primary_key=True)
