from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from toolhost.db.base import Base, Id, now


class VariableRow(Base):
    __tablename__ = "variables"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)
    value: Mapped[str]
    updated_at: Mapped[datetime] = mapped_column(default=now, onupdate=now)
