from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from toolhost.db.base import Base, Id, now


class OwnWriteRow(Base):
    """A text that toolhost lately sent to the live forum."""

    __tablename__ = "forum_own_writes"

    id: Mapped[Id]
    digest: Mapped[str] = mapped_column(index=True)
    created_at: Mapped[datetime] = mapped_column(default=now, index=True)
