"""Before version 2026-07-28, a client cancels a call with another request, which any node may get."""

import json
from datetime import datetime, timedelta
from typing import Literal

from pydantic import BaseModel, StrictInt, StrictStr, ValidationError
from sqlalchemy import delete, select

from toolhost.accounts.caller import Caller
from toolhost.accounts.credentials import token_digest
from toolhost.db.base import now
from toolhost.db.cancellations import CancellationRow
from toolhost.db.database import Database

KEPT = timedelta(minutes=1)


class _Params(BaseModel):
    requestId: StrictInt | StrictStr  # noqa: N815


class _Cancelled(BaseModel):
    method: Literal["notifications/cancelled"]
    params: _Params


class Cancellations:
    """Of one client. Those that share a key use the same request ids, so `session` tells them apart."""

    def __init__(self, database: Database, caller: Caller, session: str) -> None:
        self._database = database
        self._client = (caller.reference, session)

    def note(self, notification: bytes) -> None:
        """Does nothing for any other notification."""
        try:
            request_id = _Cancelled.model_validate_json(notification).params.requestId
        except ValidationError:
            return
        with self._database.write(durable=False) as session:
            session.execute(delete(CancellationRow).where(CancellationRow.created_at < now() - KEPT))
            session.add(CancellationRow(call=self._call(request_id)))

    def has(self, request_id: int | str, *, since: datetime) -> bool:
        """An earlier one was for an earlier request with the same id."""
        query = select(CancellationRow.id).filter_by(call=self._call(request_id))
        with self._database.read() as session:
            return session.scalar(query.where(CancellationRow.created_at >= since).limit(1)) is not None

    def _call(self, request_id: int | str) -> str:
        return token_digest(json.dumps([*self._client, request_id]))
