"""Makes a retried request return its first response, whichever node it reaches."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from hashlib import sha256
from threading import Lock

from sqlalchemy import ColumnElement, Executable, delete, insert, select, update

from toolhost.db.base import now
from toolhost.db.database import Database
from toolhost.db.keys import IdempotentRequestRow as Row
from toolhost.db.leases import Lease
from toolhost.errors import ConflictError, InvalidError, ToolhostError, UnavailableError

logger = logging.getLogger(__name__)

KEPT_FOR = timedelta(hours=24)
SUPERSEDED_WAIT_SECONDS = 5
"""How long a retry waits if a later one waits too. Its client has most likely left, which we cannot see."""
_POLL_SECONDS = 0.05


class Idempotency:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._waiting: dict[str, list[object]] = {}
        self._lock = Lock()

    def once(self, api_key_id: int, token: str, request: bytes, work: Callable[[], bytes]) -> bytes:
        """The response of `work`, from this call or from the first one with this token.

        `work` raises a ToolhostError only if it has had no effect, which leaves the token free.
        """
        digest, name = sha256(request).hexdigest(), f"request {api_key_id} {token}"
        this = (Row.api_key_id == api_key_id) & (Row.token == token)
        lease = Lease(self._database, name)
        with self._in_line(name) as is_superseded:
            while True:
                first, is_cut_off = self._look_up(this, lease)
                if first is None:
                    if self._claim(api_key_id, token, digest, lease):
                        break
                elif first.request_digest != digest:
                    raise InvalidError("This Idempotency-Key was already used for a different request.")
                elif first.response is not None:
                    return bytes(first.response)
                elif is_cut_off:
                    raise ConflictError(
                        "The first request with this Idempotency-Key was cut off, and may have had its "
                        "effects. To run it again all the same, use a new Idempotency-Key."
                    )
                elif is_superseded():
                    raise UnavailableError(
                        "The first request with this Idempotency-Key is still running, and a later retry "
                        "waits for it. Try again with the same Idempotency-Key."
                    )
                time.sleep(_POLL_SECONDS)
        return self._do(work, this, lease)

    @contextmanager
    def _in_line(self, name: str) -> Iterator[Callable[[], bool]]:
        place, patient_until = object(), time.monotonic() + SUPERSEDED_WAIT_SECONDS
        with self._lock:
            line = self._waiting.setdefault(name, [])
            line.append(place)
        try:
            yield lambda: line[-1] is not place and time.monotonic() > patient_until
        finally:
            with self._lock:
                line.remove(place)
                if not line:
                    del self._waiting[name]

    def _look_up(self, this: ColumnElement[bool], lease: Lease) -> tuple[Row | None, bool]:
        """One statement, or the first request could begin or end between two."""
        query = select(Row, ~lease.is_held).where(this, Row.created_at > now() - KEPT_FOR)
        with self._database.read() as session:
            found = session.execute(query).first()
        return (found[0], found[1]) if found else (None, False)

    def _claim(self, api_key_id: int, token: str, digest: str, lease: Lease) -> bool:
        claim = insert(Row).values(
            api_key_id=api_key_id, token=token, request_digest=digest, created_at=now()
        )
        try:
            with self._database.write() as session:
                session.execute(delete(Row).where(Row.created_at <= now() - KEPT_FOR))
                session.execute(claim)
                lease.take(session)
        except ConflictError:
            return False
        return True

    def _do(self, work: Callable[[], bytes], this: ColumnElement[bool], lease: Lease) -> bytes:
        with lease.kept():
            try:
                response = work()
            except ToolhostError:
                self._end(delete(Row).where(this), lease)
                raise
            try:
                self._end(update(Row).where(this).values(response=response), lease)
            except ToolhostError as error:
                # The work is done, so this caller gets its response, although a retry cannot.
                logger.error("A response was not kept for retries: %s", error)
        return response

    def _end(self, change: Executable, lease: Lease) -> None:
        with self._database.write() as session:
            session.execute(change)
            lease.release(session)
