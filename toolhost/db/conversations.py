from datetime import datetime

from sqlalchemy import Double, ForeignKey, Index, text
from sqlalchemy.orm import Mapped, mapped_column, relationship

from toolhost.db.base import Base, CreatedAt, Id, Json, now
from toolhost.db.runs import RunRow


class ConversationRow(Base):
    __tablename__ = "conversations"
    __table_args__ = (
        # Named by hand, as the generated name would be that of the index on `persona_id`.
        Index("ix_conversations_by_persona", "persona", "id"),
        Index(None, "owner", "id"),
        {"sqlite_autoincrement": True},
    )

    id: Mapped[Id]
    public_id: Mapped[str] = mapped_column(unique=True)
    persona: Mapped[str]
    """Its name, as a conversation outlives its persona."""
    persona_id: Mapped[int | None] = mapped_column(ForeignKey("personas.id", ondelete="SET NULL"), index=True)
    parent_id: Mapped[str | None] = mapped_column(
        ForeignKey("conversations.public_id", ondelete="CASCADE"), index=True
    )
    """The conversation in which a tool began this one with `respondTo`."""
    source: Mapped[str]
    owner: Mapped[str | None]
    scope: Mapped[int] = mapped_column(server_default="0")
    """Stands for the caller and the user who began it. Only within a scope are equal texts stored once."""
    title: Mapped[str]
    username: Mapped[str | None]
    post_id: Mapped[int | None] = mapped_column(index=True)
    topic_id: Mapped[int | None] = mapped_column(index=True)
    channel_id: Mapped[int | None]

    # The latest turn.
    turn: Mapped[int]
    status: Mapped[str] = mapped_column(index=True)
    finish_reason: Mapped[str | None]
    error: Mapped[str | None]
    error_code: Mapped[str | None]
    context: Mapped[Json]
    tool_names: Mapped[Json]
    """The tools that its caller may run. They bind whoever carries the turn on."""
    caller: Mapped[Json] = mapped_column(nullable=False)
    can_ask: Mapped[bool]
    input_tokens: Mapped[int] = mapped_column(server_default="0")
    output_tokens: Mapped[int] = mapped_column(server_default="0")
    cost: Mapped[float] = mapped_column(Double, server_default="0")
    lease: Mapped[str | None]
    """Held by the one thread that may add to the conversation."""
    lease_until: Mapped[datetime | None]

    created_at: Mapped[CreatedAt]
    updated_at: Mapped[datetime] = mapped_column(default=now, index=True)


class EndingRow(Base):
    """How an earlier turn ended, if not well. That of the latest is on its conversation."""

    __tablename__ = "conversation_endings"

    conversation_id: Mapped[int] = mapped_column(
        ForeignKey("conversations.id", ondelete="CASCADE"), primary_key=True
    )
    turn: Mapped[int] = mapped_column(primary_key=True)
    status: Mapped[str]
    finish_reason: Mapped[str | None]
    error: Mapped[str | None]
    error_code: Mapped[str | None]


class RatingRow(Base):
    """What the person who asked thought of a turn's answer."""

    __tablename__ = "conversation_ratings"

    conversation_id: Mapped[int] = mapped_column(
        ForeignKey("conversations.id", ondelete="CASCADE"), primary_key=True
    )
    turn: Mapped[int] = mapped_column(primary_key=True)
    rating: Mapped[str]


class ToolUseRow(Base):
    """What became of one tool call. Its state only moves forward, so a call never runs twice."""

    __tablename__ = "conversation_tool_uses"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[Id]
    message_id: Mapped[int] = mapped_column(
        ForeignKey("conversation_messages.id", ondelete="CASCADE"), index=True
    )
    call_id: Mapped[str]
    tool_name: Mapped[str]
    arguments: Mapped[str]
    summary: Mapped[str]
    state: Mapped[str]
    approver: Mapped[str] = mapped_column(default="admin", server_default="admin")
    approval_reason: Mapped[str | None]
    decided_by: Mapped[str | None]
    result: Mapped[str | None]
    custom_raw: Mapped[str | None]
    run_id: Mapped[str | None]


class AttachmentRow(Base):
    """A message's claim to a file in the upload store."""

    __tablename__ = "conversation_attachments"

    key: Mapped[Id]
    id: Mapped[int] = mapped_column(index=True)
    """What tools know it by. Rows share it where one user sent the same file again."""
    message_id: Mapped[int | None] = mapped_column(
        ForeignKey("conversation_messages.id", ondelete="SET NULL"), index=True
    )
    """None from the deletion of its message until the file's removal has been noted."""
    sha1: Mapped[str] = mapped_column(index=True)
    filename: Mapped[str]
    content_type: Mapped[str]
    size: Mapped[int]
    user_id: Mapped[int | None]
    username: Mapped[str | None]
    caller: Mapped[str]


class MessageRow(Base):
    __tablename__ = "conversation_messages"
    __table_args__ = (Index(None, "strand", "position"),)

    id: Mapped[Id]
    conversation_id: Mapped[int | None] = mapped_column(
        ForeignKey("conversations.id", ondelete="CASCADE"), index=True
    )
    """None in a history, where the next three take its place. See db/histories.py."""
    digest: Mapped[bytes | None] = mapped_column(index=True, unique=True)
    strand: Mapped[int | None]
    position: Mapped[int | None]
    turn: Mapped[int]
    message: Mapped[Json]
    text_folded: Mapped[str]
    """For search; case-folded here because SQLite folds only ASCII."""
    author: Mapped[str | None]
    author_folded: Mapped[str | None] = mapped_column(index=True)
    preface: Mapped[Json | None]
    """What the model is sent before a user's message."""
    interrupted: Mapped[bool]
    created_at: Mapped[CreatedAt]

    tool_uses: Mapped[list[ToolUseRow]] = relationship(
        lazy="selectin", order_by=ToolUseRow.id, passive_deletes=True
    )
    attachments: Mapped[list[AttachmentRow]] = relationship(
        lazy="selectin", order_by=AttachmentRow.key, passive_deletes=True
    )


class _Claim:
    """A conversation's claim to something that others of its scope may share."""

    id: Mapped[Id]
    conversation_id: Mapped[int | None] = mapped_column(
        ForeignKey("conversations.id", ondelete="SET NULL"), index=True
    )
    """None only within the transaction that deletes the conversation, which then gives the claim up."""
    scope: Mapped[int]


class HistorySpanRow(_Claim, Base):
    __tablename__ = "conversation_history_spans"
    __table_args__ = (Index(None, "strand", "last"),)

    strand: Mapped[int]
    first: Mapped[int]
    last: Mapped[int]


class TextRow(_Claim, Base):
    __tablename__ = "conversation_texts"

    digest: Mapped[bytes]


class ChunkRow(Base):
    """See db/chunks.py."""

    __tablename__ = "conversation_text_chunks"

    scope: Mapped[int] = mapped_column(primary_key=True)
    digest: Mapped[bytes] = mapped_column(primary_key=True)
    uses: Mapped[int]
    """The branches that have it as a child, and the claims to it as a whole text."""
    is_leaf: Mapped[bool]
    data: Mapped[bytes]


class ModelRequestRow(Base):
    __tablename__ = "conversation_requests"

    id: Mapped[Id]
    conversation_id: Mapped[int] = mapped_column(
        ForeignKey("conversations.id", ondelete="CASCADE"), index=True
    )
    turn: Mapped[int]
    model: Mapped[str]
    body_chunk: Mapped[bytes] = mapped_column(nullable=True)
    """Always set. SQLite cannot add a required column to a table that has rows."""
    answer: Mapped[Json | None]
    input_tokens: Mapped[int] = mapped_column(default=0)
    output_tokens: Mapped[int] = mapped_column(default=0)
    created_at: Mapped[CreatedAt]


# Declared here because naming PostgreSQL imports its dialect, which `toolhost run` does without.
_HAS_CONVERSATION = text("conversation_id IS NOT NULL")
Index(None, RunRow.conversation_id, sqlite_where=_HAS_CONVERSATION, postgresql_where=_HAS_CONVERSATION)
