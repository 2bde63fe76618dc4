from sqlalchemy.orm import Mapped, mapped_column

from toolhost.db.base import Base, CreatedAt, Id


class CancellationRow(Base):
    """An MCP client's word that it has given up a call, for whichever process runs that call."""

    __tablename__ = "mcp_cancellations"

    id: Mapped[Id]
    call: Mapped[str] = mapped_column(index=True)
    created_at: Mapped[CreatedAt]
