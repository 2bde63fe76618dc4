"""Which workers are alive."""

from datetime import datetime, timedelta

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from toolhost.db.base import UtcDateTime
from toolhost.db.database import Database
from toolhost.db.jobs import JobWorkerRow

BEAT_SECONDS = 1
PRESUMED_DEAD_AFTER = timedelta(seconds=6)


class Heartbeats:
    def __init__(self, database: Database) -> None:
        self._database = database

    def beat(self, worker_id: str) -> None:
        with self._database.write(durable=False) as session:
            time = self._time(session)
            session.merge(JobWorkerRow(id=worker_id, seen_at=time))
            session.execute(delete(JobWorkerRow).where(JobWorkerRow.seen_at < time - timedelta(hours=1)))

    def leave(self, worker_id: str) -> None:
        with self._database.write(durable=False) as session:
            session.execute(delete(JobWorkerRow).where(JobWorkerRow.id == worker_id))

    def alive(self) -> set[str]:
        with self._database.read() as session:
            recent = JobWorkerRow.seen_at > self._time(session) - PRESUMED_DEAD_AFTER
            return set(session.scalars(select(JobWorkerRow.id).where(recent)))

    def _time(self, session: Session) -> datetime:
        if self._database.is_sqlite:
            clock = func.strftime("%Y-%m-%d %H:%M:%f000", "now", type_=UtcDateTime)
        else:
            clock = func.timezone("UTC", func.now(), type_=UtcDateTime)
        return session.execute(select(clock)).scalar_one()
