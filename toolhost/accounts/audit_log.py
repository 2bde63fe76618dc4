"""Who changed what, through the panel or the API."""

from datetime import datetime

from pydantic import BaseModel, ConfigDict
from sqlalchemy import select

from toolhost.db.database import Database
from toolhost.db.logs import AuditLogRow
from toolhost.db.paging import PAGE_SIZE, Page, page_of
from toolhost.text import storable


class AuditEntry(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: int
    actor: str
    action: str
    subject: str
    created_at: datetime


class AuditLog:
    def __init__(self, database: Database) -> None:
        self._database = database

    def record(self, actor: str, action: str, subject: str) -> None:
        """`action` is <kind>.<verb>, such as tool.save; `subject` is the record's name."""
        with self._database.write() as session:
            session.add(AuditLogRow(actor=actor, action=action, subject=subject))

    def list(self, *, search: str = "", after: str | None = None, limit: int = PAGE_SIZE) -> Page[AuditEntry]:
        """Each word of `search` must be in the actor, the action or the subject."""
        line = AuditLogRow.actor + " " + AuditLogRow.action + " " + AuditLogRow.subject
        words = storable(search[:200]).split()
        query = select(AuditLogRow).where(*(line.icontains(word, autoescape=True) for word in words))
        with self._database.read() as session:
            shape = AuditEntry.model_validate
            return page_of(session, query, AuditLogRow.id, shape, after=after, limit=limit, descending=True)
