"""Scheduled upkeep. It deletes the records of what happened, and never what someone wrote or uploaded."""

import logging
import time
from datetime import datetime, timedelta

from sqlalchemy import delete, select

from toolhost.db.base import now
from toolhost.db.conversations import ModelRequestRow
from toolhost.db.logs import AuditLogRow, ErrorLogRow
from toolhost.host import Toolhost
from toolhost.services.jobs import Handler, Job

logger = logging.getLogger(__name__)

AUDIT_LOG_KEPT = timedelta(days=365)
DELETED_AT_ONCE = 500

_Log = type[ErrorLogRow | AuditLogRow | ModelRequestRow]


class Housekeeping:
    def __init__(self, host: Toolhost) -> None:
        self._host = host
        self.handlers = (
            Handler("statistics", lambda job: job.step("count", host.statistics.catch_up), cron="* * * * *"),
            Handler("retention", self._apply_retention, cron="17 * * * *"),
        )

    def delete_old_records(self, moment: datetime) -> dict[str, int]:
        """What is past its time at `moment`. Returns how many of each kind went."""
        host = self._host
        kept = timedelta(days=host.settings.retention_days)
        host.services.storage.drop_expired()
        return {
            "runs": host.history.delete_before(moment - kept),
            "model_requests": self._trim(ModelRequestRow, moment - kept),
            "errors": self._trim(ErrorLogRow, moment - kept),
            "audit_entries": self._trim(AuditLogRow, moment - max(kept, AUDIT_LOG_KEPT)),
            "jobs": host.services.jobs.prune(moment - kept),
        }

    def _apply_retention(self, job: Job) -> None:
        deleted = job.step("delete", lambda: self.delete_old_records(now()))
        if any(deleted.values()):
            logger.info("Old records were deleted", extra=deleted)

    def _trim(self, log: _Log, before: datetime) -> int:
        """Ids rise with time, so only the head of the table is read, and the time needs no index."""
        head = select(log.id).order_by(log.id).limit(DELETED_AT_ONCE)
        statement = delete(log).where(log.id.in_(head), log.created_at < before)
        deleted = 0
        while True:
            started = time.monotonic()
            with self._host.services.database.write() as session:
                batch = session.connection().execute(statement).rowcount
            if not batch:
                return deleted
            deleted += batch
            time.sleep(time.monotonic() - started)
