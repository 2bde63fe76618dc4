"""Makes a retried request return its first response, whichever node it reaches."""

import logging
import time
from collections.abc import Callable
from datetime import timedelta
from hashlib import sha256

from sqlalchemy import ColumnElement, delete, insert, select, update

from toolhost.db.base import now
from toolhost.db.database import Database
from toolhost.db.keys import IdempotentRequestRow as Row
from toolhost.errors import ConflictError, InvalidError, ToolhostError

logger = logging.getLogger(__name__)

KEPT_FOR = timedelta(hours=24)
_POLL_SECONDS = 0.05


class Idempotency:
    def __init__(self, database: Database) -> None:
        self._database = database

    def once(
        self, api_key_id: int, token: str, request: bytes, work: Callable[[], bytes], seconds: float
    ) -> bytes:
        """The response of `work`, from this call or from the first one with this token.

        `work` takes at most `seconds`. It raises a ToolhostError only if it has had no effect, which
        leaves the token free.
        """
        digest = sha256(request).hexdigest()
        this = (Row.api_key_id == api_key_id) & (Row.token == token)
        while True:
            with self._database.connect() as connection:
                first = connection.execute(select(Row).where(this, Row.created_at > now() - KEPT_FOR)).first()
            if first is None:
                if self._claim(api_key_id, token, digest):
                    return self._do(work, this)
            elif first.request_digest != digest:
                raise InvalidError("This Idempotency-Key was already used for a different request.")
            elif first.response is not None:
                return bytes(first.response)
            elif now() > first.created_at + timedelta(seconds=seconds):
                raise ConflictError(
                    "The first request with this Idempotency-Key was cut off, and may have had its "
                    "effects. To run it again all the same, use a new Idempotency-Key."
                )
            time.sleep(_POLL_SECONDS)

    def _claim(self, api_key_id: int, token: str, digest: str) -> bool:
        claim = insert(Row).values(
            api_key_id=api_key_id, token=token, request_digest=digest, created_at=now()
        )
        try:
            with self._database.write() as session:
                session.execute(delete(Row).where(Row.created_at <= now() - KEPT_FOR))
                session.execute(claim)
        except ConflictError:
            return False
        return True

    def _do(self, work: Callable[[], bytes], this: ColumnElement[bool]) -> bytes:
        try:
            response = work()
        except ToolhostError:
            with self._database.write() as session:
                session.execute(delete(Row).where(this))
            raise
        try:
            with self._database.write() as session:
                session.execute(update(Row).where(this).values(response=response))
        except ToolhostError as error:
            # The work is done, so this caller gets its response, although a retry cannot.
            logger.error("A response was not kept for retries: %s", error)
        return response
