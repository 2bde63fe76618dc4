"""Scheduled upkeep. It deletes the records of what happened; conversations and uploads only if told to."""

import logging
from collections.abc import Callable
from datetime import datetime, timedelta

from sqlalchemy import delete, select

from toolhost.db.automations import FiringRow
from toolhost.db.base import now
from toolhost.db.batches import DELETED_AT_ONCE, delete_in_batches
from toolhost.db.deliveries import DeliveryRow
from toolhost.db.leases import drop_lapsed_leases
from toolhost.db.logs import AuditLogRow, ErrorLogRow
from toolhost.errors import UnavailableError
from toolhost.host import Toolhost
from toolhost.jobs import Handler, Job

logger = logging.getLogger(__name__)

AUDIT_LOG_KEPT = timedelta(days=365)
USAGE_KEPT = timedelta(days=400)
"""A month can be compared with the same month of the year before."""
JOBS_KEPT = timedelta(days=7)
"""A job's record is what keeps a webhook that is delivered again from being answered again."""


class Housekeeping:
    def __init__(self, host: Toolhost) -> None:
        self._host = host
        self.handlers = (
            Handler("statistics", lambda job: job.step("count", host.statistics.catch_up), cron="* * * * *"),
            Handler("retention", self._apply_retention, cron="17 * * * *"),
        )

    def delete_old_records(self, moment: datetime, between_batches: Callable[[], None]) -> dict[str, int]:
        """Deletes what is past its time at `moment`, and counts it by kind."""
        host, services = self._host, self._host.services
        conversations = host.personas.conversations
        kept = timedelta(days=host.settings.retention_days)

        def trim(log: type[ErrorLogRow | AuditLogRow | FiringRow | DeliveryRow], age: timedelta) -> int:
            # Ids rise with time, so only the head of the table is read, and the time needs no index.
            head = select(log.id).order_by(log.id).limit(DELETED_AT_ONCE)
            old = delete(log).where(log.id.in_(head), log.created_at < moment - age)
            return delete_in_batches(services.database, old, between_batches)

        # The charts outlast the runs that they count.
        host.statistics.catch_up()
        services.storage.drop_expired()
        drop_lapsed_leases(services.database)
        services.authorizations.drop_expired(moment, between_batches)
        services.oauth_clients.drop_unused(moment)
        deleted = {
            "runs": host.history.delete_before(moment - kept, between_batches),
            "model_requests": conversations.delete_requests_before(moment - kept, between_batches),
            "errors": trim(ErrorLogRow, kept),
            "audit_entries": trim(AuditLogRow, max(kept, AUDIT_LOG_KEPT)),
            "automation_firings": trim(FiringRow, max(kept, JOBS_KEPT)),
            "webhook_deliveries": trim(DeliveryRow, kept),
            "usage": services.usage.delete_before(
                (moment - max(kept, USAGE_KEPT)).date(), moment.date(), between_batches
            ),
            "jobs": services.jobs.prune(moment - JOBS_KEPT),
        }
        if days := host.settings.conversation_retention_days:
            before = moment - timedelta(days=days)
            deleted["conversations"] = conversations.delete_before(before, between_batches)
        # A crash may have come between a conversation's deletion and that of its files.
        services.attachments.drop_orphans()
        try:
            if days := host.settings.upload_retention_days:
                before = moment - timedelta(days=days)
                deleted["uploads"] = services.uploads.delete_before(before, between_batches)
            else:
                services.uploads.removals.catch_up(between_batches)
        except UnavailableError as error:
            # The job would try again in silence, for ever if the store's key may not delete.
            logger.warning("A deleted upload is left in the store. %s", error)
        services.connections.tokens.drop_stale_files()
        return deleted

    def _apply_retention(self, job: Job) -> None:
        deleted = job.step("delete", lambda: self.delete_old_records(now(), job.stop_if_asked))
        if any(deleted.values()):
            logger.info("Old records were deleted", extra=deleted)
