"""Counts attempts in the database, so that a limit holds across processes and nodes."""

import math
from datetime import datetime, timedelta
from hashlib import sha256
from threading import Lock
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, case, delete, select

from toolhost.db.base import UtcDateTime, now
from toolhost.db.database import Database
from toolhost.db.rate_limits import RateWindowRow
from toolhost.db.upsert import upsert_into
from toolhost.errors import RateLimitedError


class _Window(NamedTuple):
    hits: int
    ends_at: datetime

    def check(self, limit: int, seconds: float) -> None:
        if self.hits > limit:
            raise RateLimitedError(max(1, math.ceil(min(seconds, (self.ends_at - now()).total_seconds()))))


class RateLimits:
    """A bucket's window opens with its first attempt, and the count starts again when it ends."""

    def __init__(self, database: Database) -> None:
        self._database = database
        insert = upsert_into(database, RateWindowRow)
        ended, new = RateWindowRow.ends_at <= bindparam("now", type_=UtcDateTime), insert.excluded
        self._count = insert.on_conflict_do_update(
            index_elements=[RateWindowRow.bucket],
            set_={
                "hits": case((ended, new.hits), else_=RateWindowRow.hits + new.hits),
                "ends_at": case((ended, new.ends_at), else_=RateWindowRow.ends_at),
            },
        ).returning(RateWindowRow.hits, RateWindowRow.ends_at)
        self._unstored: dict[str, _Window] = {}
        self._lock = Lock()

    def hit(self, bucket: str, limit: int, seconds: float) -> None:
        """Counts one attempt, and raises RateLimitedError if the window has had more than `limit`."""
        with self._database.connect(durable=False) as connection:
            window = self._store(connection, bucket, _Window(1, now() + timedelta(seconds=seconds)))
        window.check(limit, seconds)

    def hit_without_waiting(self, bucket: str, limit: int, seconds: float) -> None:
        """While a writer holds SQLite, this process keeps the attempts, and a later one stores them."""
        if not self._database.is_sqlite:
            self.hit(bucket, limit, seconds)
            return
        with self._database.unless_locked() as connection, self._lock:
            window = self._with_one_more(bucket, seconds)
            if connection:
                window = self._store(connection, bucket, window)
            else:
                stored = self._stored(bucket) or _Window(0, window.ends_at)
                self._unstored[bucket] = _Window(window.hits, stored.ends_at)
                window = _Window(window.hits + stored.hits, stored.ends_at)
        window.check(limit, seconds)

    def reset(self, bucket: str) -> None:
        with self._database.write() as session:
            session.execute(delete(RateWindowRow).filter_by(bucket=_digest(bucket)))

    def _with_one_more(self, bucket: str, seconds: float) -> _Window:
        """Takes the attempts that are not yet stored."""
        earlier = self._unstored.pop(bucket, None)
        if earlier and earlier.ends_at > now():
            return _Window(earlier.hits + 1, earlier.ends_at)
        return _Window(1, now() + timedelta(seconds=seconds))

    def _store(self, connection: Connection, bucket: str, attempts: _Window) -> _Window:
        moment = now()
        values = {"bucket": _digest(bucket), **attempts._asdict(), "now": moment}
        window = _Window(*connection.execute(self._count, values).one())
        if not self._database.is_sqlite:
            # Holding this row while deleting others could deadlock.
            connection.commit()
        if window.hits == attempts.hits:
            connection.execute(delete(RateWindowRow).where(RateWindowRow.ends_at <= moment))
        connection.commit()
        return window

    def _stored(self, bucket: str) -> _Window | None:
        query = select(RateWindowRow.hits, RateWindowRow.ends_at).filter_by(bucket=_digest(bucket))
        with self._database.read() as session:
            row = session.execute(query.where(RateWindowRow.ends_at > now())).first()
        return _Window(*row) if row else None


def _digest(bucket: str) -> str:
    """A bucket's name may hold whatever someone typed, of any length."""
    return sha256(bucket.encode(errors="surrogatepass")).hexdigest()
