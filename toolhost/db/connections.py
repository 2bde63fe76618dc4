from datetime import datetime

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from toolhost.db.base import Base, CreatedAt, Id, Json, now
from toolhost.db.encrypted import Ciphertext
from toolhost.db.secrets import SecretRow
from toolhost.db.tools import ToolRow

SHARED = ""
"""The holder of the token that all callers use."""


class ConnectionRow(Base):
    __tablename__ = "connections"
    # An id is never used twice, so nothing kept for a deleted connection can pass to a new one.
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)
    kind: Mapped[str]
    secret_id: Mapped[int | None] = mapped_column(ForeignKey(SecretRow.id), index=True)
    settings: Mapped[Json]
    """The other fields of its kind's spec."""
    created_at: Mapped[CreatedAt]
    updated_at: Mapped[datetime] = mapped_column(default=now, onupdate=now)


class ConnectionBindingRow(Base):
    __tablename__ = "connection_bindings"

    tool_id: Mapped[int] = mapped_column(ForeignKey(ToolRow.id, ondelete="CASCADE"), primary_key=True)
    alias: Mapped[str] = mapped_column(primary_key=True)
    connection_id: Mapped[int] = mapped_column(ForeignKey("connections.id"), index=True)


class ConnectionTokenRow(Base):
    """One grant. Connecting again makes a new row, so a late renewal of the old grant changes nothing."""

    __tablename__ = "connection_tokens"
    __table_args__ = (UniqueConstraint("connection_id", "holder"), {"sqlite_autoincrement": True})

    id: Mapped[Id]
    connection_id: Mapped[int] = mapped_column(ForeignKey("connections.id", ondelete="CASCADE"))
    holder: Mapped[str]
    """Whose grant it is."""
    value: Mapped[Ciphertext | None]
    """Null until the first token has come."""
    refusal: Mapped[str | None]
    """What the provider said when it refused to renew the token."""
    is_renewing: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[CreatedAt]


class McpListingRow(Base):
    """The tools that an MCP server last listed."""

    __tablename__ = "mcp_listings"

    connection_id: Mapped[int] = mapped_column(
        ForeignKey("connections.id", ondelete="CASCADE"), primary_key=True
    )
    tools: Mapped[Json]
