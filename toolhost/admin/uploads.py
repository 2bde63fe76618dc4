"""The files that tools and users have uploaded."""

from datetime import timedelta

from toolhost.accounts.caller import Caller
from toolhost.admin.audit import audited
from toolhost.db.base import now
from toolhost.host import Toolhost
from toolhost.text import counted

MAX_DAYS = 36_500


def delete(host: Toolhost, caller: Caller, reference: int | str) -> int:
    """Deletes and counts one user's upload by its id, or everyone's by the file's URL or short URL."""
    uploads = host.services.uploads
    with audited(host, caller) as audit:
        records = uploads.named_by(reference)
        count = uploads.delete(reference)
        for record in records:
            fields = {"id": record.id, "user": record.user, "short_url": record.short_url}
            audit.change("upload.delete", record.filename, fields, {})
        if not records:
            audit.event("upload.delete", str(reference), "A file that had no record.")
        return count


def delete_older_than(host: Toolhost, caller: Caller, days: int) -> int:
    uploads = host.services.uploads
    with audited(host, caller) as audit:
        if count := uploads.delete_before(now() - timedelta(days=days)):
            audit.event(
                "upload.delete_old", f"Older than {counted(days, 'day')}", f"{counted(count, 'upload')}."
            )
        return count
