from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from toolhost.db.base import Base


class RateWindowRow(Base):
    __tablename__ = "rate_windows"

    bucket: Mapped[str] = mapped_column(primary_key=True)
    hits: Mapped[int]
    ends_at: Mapped[datetime] = mapped_column(index=True)
