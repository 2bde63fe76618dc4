"""Failures that no caller is waiting to hear of: skipped hooks, providers, webhooks, indexing."""

import logging
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict
from sqlalchemy import select

from toolhost.db.database import Database
from toolhost.db.logs import ErrorLogRow
from toolhost.db.paging import PAGE_SIZE, Page, page_of
from toolhost.text import clip

logger = logging.getLogger(__name__)

ErrorSource = Literal["hook", "provider", "webhook", "indexing", "automation", "chat"]
MAX_MESSAGE_LENGTH = 4000


class LoggedError(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: int
    source: ErrorSource
    subject: str
    message: str
    run_id: str | None
    created_at: datetime


class ErrorLog:
    def __init__(self, database: Database) -> None:
        self._database = database

    def record(self, source: ErrorSource, subject: str, message: str, run_id: str | None = None) -> None:
        """`message` is stored and shown as given: mask it first."""
        message = clip(message, MAX_MESSAGE_LENGTH)
        logger.warning("%s failure in %s: %s", source, subject, message, extra={"run_id": run_id})
        with self._database.write() as session:
            session.add(ErrorLogRow(source=source, subject=subject, message=message, run_id=run_id))

    def list(
        self, *, source: str | None = None, after: str | None = None, limit: int = PAGE_SIZE
    ) -> Page[LoggedError]:
        query = select(ErrorLogRow).filter_by(source=source) if source else select(ErrorLogRow)
        with self._database.read() as session:
            shape = LoggedError.model_validate
            return page_of(session, query, ErrorLogRow.id, shape, after=after, limit=limit, descending=True)
