"""Backups: one file with a site's tables and uploads, which either kind of database can take back."""

from toolhost.operations.backup.restoring import restore
from toolhost.operations.backup.saving import Saved, back_up

__all__ = ["Saved", "back_up", "restore"]
