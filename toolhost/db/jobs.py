from datetime import datetime
from pathlib import Path

from sqlalchemy import Connection, UniqueConstraint, inspect
from sqlalchemy.orm import Mapped, mapped_column

from toolhost.db.base import Base, Id, Json

JOBS_FILE_SUFFIX = ".jobs"
"""On SQLite, DBOS has a file of its own, so that its polling never holds the lock that every run needs."""
APPLICATION_NAME = "toolhost"

_DBOS_TABLES = ("operation_outputs", "workflow_input", "workflow_output", "workflow_status")
# Another program may share DBOS's schema, and one that is old or half made lacks the column.
_OUR_JOBS = (
    "SELECT workflow_uuid FROM dbos.workflow_status AS job "
    f"WHERE to_jsonb(job) ->> 'application_name' = '{APPLICATION_NAME}'"
)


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


def forget_jobs(connection: Connection) -> None:
    """DBOS's records outlive our tables. They would resume lost work, and pass new posts off as answered."""
    if connection.dialect.name == "sqlite":
        for part in ("-wal", "-shm", ""):
            Path(f"{connection.engine.url.database}{JOBS_FILE_SUFFIX}{part}").unlink(missing_ok=True)
        return
    for table in _DBOS_TABLES:
        if inspect(connection).has_table(table, "dbos"):
            connection.exec_driver_sql(f"DELETE FROM dbos.{table} WHERE workflow_uuid IN ({_OUR_JOBS})")
