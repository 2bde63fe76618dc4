from __future__ import annotations

from datetime import datetime
from threading import Lock
from typing import TYPE_CHECKING

from sqlalchemy import delete, event
from sqlalchemy.orm import Session

from toolhost.db.database import Database
from toolhost.db.jobs import JobRequestRow
from toolhost.db.upsert import upsert_into
from toolhost.errors import UnavailableError
from toolhost.jobs.handler import Handler
from toolhost.jobs.heartbeats import Heartbeats

if TYPE_CHECKING:
    from toolhost.jobs.worker import JobWorker


class Jobs:
    """Any process can ask for a job, which is one row. A process that has called `start` does them."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._worker: JobWorker | None = None
        self._closing = Lock()

    def enqueue(self, name: str, key: str, arguments: object, session: Session | None = None) -> None:
        """Asks for one job per name and key, until its record is pruned. `arguments` is any JSON value.

        With `session`, the job exists if and only if that transaction commits.
        """
        if session is None:
            with self._database.write() as own_session:
                return self.enqueue(name, key, arguments, own_session)
        session.execute(
            upsert_into(self._database, JobRequestRow)
            .values(name=name, key=key, arguments=arguments)
            .on_conflict_do_nothing()
        )
        if worker := self._worker:
            # The session may be a savepoint in a larger transaction.
            event.listen(session, "after_commit", lambda _: self._database.after_commit(worker.wake))
        return None

    def withdraw(self, name: str, key: str) -> None:
        """Drops a job that is no longer needed, unless a worker has it already."""
        with self._database.write() as session:
            session.execute(delete(JobRequestRow).filter_by(name=name, key=key))

    def has_worker(self) -> bool:
        """Whether any process on this database works the queues."""
        return bool(Heartbeats(self._database).alive())

    @property
    def writes_fail(self) -> bool:
        """A worker writes a heartbeat every second, so it knows. False before `start`."""
        return self._worker is not None and not self._worker.can_write

    def start(self, *handlers: Handler) -> None:
        """Works these handlers' queues until `close`. One Jobs in a process can do so at a time."""
        from toolhost.jobs.worker import JobWorker

        self._worker = JobWorker(self._database, handlers)

    def prune(self, before: datetime) -> int:
        """Deletes and counts the records of jobs that ended before then."""
        if self._worker is None:
            raise UnavailableError("Only a process that works the job queues can prune them.")
        return self._worker.prune(before)

    def counts(self) -> dict[tuple[str, str], int]:
        """The unfinished jobs of all workers, by name and by "queued" or "running". Empty before `start`."""
        return self._worker.counts() if self._worker else {}

    def close(self, wait_seconds: float | None = None) -> None:
        """Running jobs stop at their next step, and another worker or the next start resumes them."""
        with self._closing:
            if worker := self._worker:
                worker.close(wait_seconds)
                self._worker = None
