from datetime import datetime

from sqlalchemy import UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from toolhost.db.base import Base, Id, Json

JOBS_FILE_SUFFIX = ".jobs"
"""On SQLite, DBOS has a file of its own, so that its polling never holds the lock that every run needs."""
APPLICATION_NAME = "toolhost"


class JobRequestRow(Base):
    """A job that no worker has passed to DBOS yet."""

    __tablename__ = "job_requests"
    __table_args__ = (UniqueConstraint("name", "key"), {"sqlite_autoincrement": True})

    id: Mapped[Id]
    name: Mapped[str]
    key: Mapped[str]
    arguments: Mapped[Json] = mapped_column(nullable=True)


class JobWorkerRow(Base):
    """A process that works the queues."""

    __tablename__ = "job_workers"

    id: Mapped[str] = mapped_column(primary_key=True)
    seen_at: Mapped[datetime]
    """On the database's clock, as the clocks of two nodes may differ."""
