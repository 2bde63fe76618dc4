"""Tells work that is under way, on any node, from work whose process has died."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from threading import Event, Thread

from sqlalchemy import Exists, delete, exists, update
from sqlalchemy.orm import Mapped, Session, mapped_column

from toolhost.db.base import Base, now
from toolhost.db.database import Database
from toolhost.db.upsert import upsert_into
from toolhost.errors import UnavailableError

LASTS = timedelta(seconds=10)
_RENEWALS = 4


class LeaseRow(Base):
    __tablename__ = "leases"

    name: Mapped[str] = mapped_column(primary_key=True)
    ends_at: Mapped[datetime]


class Lease:
    """`take` it in the transaction that claims the work, and do the work while it is `kept`."""

    def __init__(self, database: Database, name: str) -> None:
        self._database = database
        self._name = name

    def take(self, session: Session) -> None:
        insert = upsert_into(self._database, LeaseRow)
        renewed = {"ends_at": now() + LASTS}
        row = insert.values(name=self._name, **renewed)
        session.execute(row.on_conflict_do_update(index_elements=[LeaseRow.name], set_=renewed))

    @property
    def is_held(self) -> Exists:
        return exists().where(LeaseRow.name == self._name, LeaseRow.ends_at > now())

    def release(self, session: Session) -> None:
        session.execute(delete(LeaseRow).filter_by(name=self._name))

    @contextmanager
    def kept(self) -> Iterator[None]:
        """After the block, it lapses unless it is released."""
        ended = Event()
        Thread(target=self._renew_until, args=(ended,), name="toolhost-lease", daemon=True).start()
        try:
            yield
        finally:
            ended.set()

    def _renew_until(self, ended: Event) -> None:
        while not ended.wait(LASTS.total_seconds() / _RENEWALS):
            with suppress(UnavailableError), self._database.write(durable=False) as session:
                session.execute(update(LeaseRow).filter_by(name=self._name).values(ends_at=now() + LASTS))


def drop_lapsed_leases(database: Database) -> None:
    """Not at once: a holder that was cut off from the database renews its lease when that is back."""
    with database.write() as session:
        session.execute(delete(LeaseRow).where(LeaseRow.ends_at <= now() - timedelta(hours=1)))
