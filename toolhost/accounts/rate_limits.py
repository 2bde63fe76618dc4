"""Counts attempts in the database, so that a limit holds across processes and nodes."""

import math
from datetime import timedelta
from hashlib import sha256

from sqlalchemy import bindparam, case, delete
from sqlalchemy.dialects import postgresql, sqlite

from toolhost.db.base import UtcDateTime, now
from toolhost.db.database import Database
from toolhost.db.rate_limits import RateWindowRow
from toolhost.errors import RateLimitedError


class RateLimits:
    """A bucket's window opens with its first attempt, and the count starts again when it ends."""

    def __init__(self, database: Database) -> None:
        self._database = database
        insert = (sqlite.insert if database.is_sqlite else postgresql.insert)(RateWindowRow)
        ended = RateWindowRow.ends_at <= bindparam("now", type_=UtcDateTime)
        self._count = insert.on_conflict_do_update(
            index_elements=[RateWindowRow.bucket],
            set_={
                "hits": case((ended, 1), else_=RateWindowRow.hits + 1),
                "ends_at": case((ended, insert.excluded.ends_at), else_=RateWindowRow.ends_at),
            },
        ).returning(RateWindowRow.hits, RateWindowRow.ends_at)

    def hit(self, bucket: str, limit: int, seconds: float) -> None:
        """Counts one attempt, and raises RateLimitedError if the window has had more than `limit`."""
        moment = now()
        first = {"bucket": _digest(bucket), "hits": 1, "ends_at": moment + timedelta(seconds=seconds)}
        with self._database.connect(durable=False) as connection:
            hits, ends_at = connection.execute(self._count, {**first, "now": moment}).one()
            connection.commit()
            if hits == 1:
                connection.execute(delete(RateWindowRow).where(RateWindowRow.ends_at <= moment))
                connection.commit()
        if hits > limit:
            raise RateLimitedError(math.ceil(min(seconds, (ends_at - moment).total_seconds())))

    def reset(self, bucket: str) -> None:
        with self._database.write() as session:
            session.execute(delete(RateWindowRow).filter_by(bucket=_digest(bucket)))


def _digest(bucket: str) -> str:
    """A bucket's name may hold whatever someone typed, of any length."""
    return sha256(bucket.encode(errors="surrogatepass")).hexdigest()
