from typing import Literal

from sqlalchemy import ForeignKey, Index, Text
from sqlalchemy.orm import Mapped, mapped_column

from toolhost.db.base import Base, CreatedAt, Id

BuildState = Literal["indexing", "ready", "failed"]
POSITION_BITS = 20
"""A fragment's id is its build's id followed by its position, so a build is one range of ids."""


def fragment_id(build_id: int, position: int) -> int:
    return (build_id << POSITION_BITS) + position


class EmbeddingModelRow(Base):
    """The newest is in use. An older one stays while it has vectors."""

    __tablename__ = "embedding_models"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[Id]
    name: Mapped[str]
    base_url: Mapped[str | None]
    dimensions: Mapped[int]
    secret_id: Mapped[int | None] = mapped_column(ForeignKey("secrets.id"))


class DocumentRow(Base):
    """A tool's or a persona's. Two share a filename while the newer is being indexed."""

    __tablename__ = "documents"
    __table_args__ = (
        Index(None, "tool_id", "filename"),
        Index(None, "persona_id", "filename"),
        {"sqlite_autoincrement": True},
    )

    id: Mapped[Id]
    tool_id: Mapped[int | None] = mapped_column(ForeignKey("tools.id", ondelete="CASCADE"))
    persona_id: Mapped[int | None] = mapped_column(ForeignKey("personas.id", ondelete="CASCADE"))
    filename: Mapped[str]
    size: Mapped[int]
    created_at: Mapped[CreatedAt]
    # Last, because SQLite reads through a long value to reach the columns after it.
    text: Mapped[str] = mapped_column(deferred=True, sort_order=1)


class BuildRow(Base):
    """One document, cut to one size and embedded by one model. Once ready, it never changes."""

    __tablename__ = "document_builds"
    # Vectors are cached by build, so an id is never used twice.
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[Id]
    tool_id: Mapped[int | None] = mapped_column(ForeignKey("tools.id", ondelete="CASCADE"), index=True)
    persona_id: Mapped[int | None] = mapped_column(ForeignKey("personas.id", ondelete="CASCADE"), index=True)
    document_id: Mapped[int | None] = mapped_column(
        ForeignKey("documents.id", ondelete="SET NULL"), index=True
    )
    """None once it is retired. Its fragments are then deleted a few at a time."""
    model_id: Mapped[int] = mapped_column(ForeignKey("embedding_models.id"))
    chunk_tokens: Mapped[int]
    overlap_tokens: Mapped[int]
    state: Mapped[BuildState] = mapped_column(Text, default="indexing")
    job_key: Mapped[str] = mapped_column(default="")
    """Of the job that may fill it. An older job stops."""
    total: Mapped[int] = mapped_column(default=0)
    indexed: Mapped[int] = mapped_column(default=0)
    error: Mapped[str | None]


class FragmentRow(Base):
    """Triggers copy each into `fragments_search`, so rows move between databases as they are."""

    __tablename__ = "fragments"

    id: Mapped[Id] = mapped_column(autoincrement=False)
    build_id: Mapped[int] = mapped_column(ForeignKey("document_builds.id", ondelete="CASCADE"), index=True)
    owner_id: Mapped[int] = mapped_column("tool_id")
    """A tool's or a persona's. It only speeds up the search for words."""
    vector: Mapped[bytes]
    """A unit vector as big-endian 16-bit integers, where 32767 is 1."""
    text: Mapped[str]
    marker: Mapped[str | None]
    """The text of the last `[[metadata …]]` before it."""
    words: Mapped[str | None]
    """Indexed in place of the text, where the database would not find its words. See `words_of`."""


class ToolVectorRow(Base):
    """The embedding of a text that describes a tool. An edit of the script alone keeps it."""

    __tablename__ = "tool_vectors"

    model_id: Mapped[int] = mapped_column(
        ForeignKey("embedding_models.id", ondelete="CASCADE"), primary_key=True
    )
    digest: Mapped[str] = mapped_column(primary_key=True)
    """The SHA-256 of the text."""
    vector: Mapped[bytes]
