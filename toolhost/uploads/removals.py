"""Removes the files that no record names, and never one that an upload has just claimed again.

No transaction spans the store and the database. So a removal holds a lease on its file, which it gets only
while the file has no record, and a record is added only while nobody holds that lease.
"""

from collections.abc import Callable, Collection

from sqlalchemy import delete, exists, select
from sqlalchemy.orm import Session

from toolhost.db.conversations import AttachmentRow
from toolhost.db.database import Database
from toolhost.db.leases import Lease
from toolhost.db.uploads import FileRemovalRow, UploadRow
from toolhost.db.upsert import upsert_into
from toolhost.errors import UnavailableError
from toolhost.uploads.files import FileStore


class Removals:
    def __init__(self, database: Database, files: FileStore) -> None:
        self._database = database
        self._files = files

    def note(self, session: Session, sha1s: Collection[str]) -> None:
        """In the transaction that deletes their records, so that a crash leaves no file forgotten."""
        insert = upsert_into(self._database, FileRemovalRow)
        if sha1s:
            session.execute(insert.on_conflict_do_nothing(), [{"sha1": sha1} for sha1 in sha1s])

    def is_under_way(self, session: Session, sha1: str) -> bool:
        """If not, none begins until this transaction has ended."""
        self._database.take_turns(session, f"upload {sha1}")
        return bool(session.scalar(select(self._lease(sha1).is_held)))

    def carry_out(self, sha1s: Collection[str], between_files: Callable[[], None] = lambda: None) -> None:
        for sha1 in sha1s:
            try:
                self._remove(sha1)
            except UnavailableError as error:
                raise UnavailableError(
                    f"The file is no longer served, and a server tries each hour to remove it. {error}"
                ) from error
            between_files()

    def catch_up(self, between_files: Callable[[], None]) -> None:
        """Carries out those that the store refused or a crash cut off."""
        with self._database.read() as session:
            noted = session.scalars(select(FileRemovalRow.sha1)).all()
        self.carry_out(noted, between_files)

    def _remove(self, sha1: str) -> None:
        lease, done = self._lease(sha1), delete(FileRemovalRow).filter_by(sha1=sha1)
        is_uploaded = exists().where(UploadRow.sha1 == sha1, UploadRow.forum_url.is_(None))
        has_record = is_uploaded | exists().where(AttachmentRow.sha1 == sha1)
        with self._database.write() as session:
            if self.is_under_way(session, sha1):
                return
            if session.scalar(select(has_record)):
                session.execute(done)
                return
            lease.take(session)
        is_removed = False
        try:
            with lease.kept():
                self._files.remove(sha1)
            is_removed = True
        finally:
            with self._database.write(durable=False) as session:
                lease.release(session)
                if is_removed:
                    session.execute(done)

    def _lease(self, sha1: str) -> Lease:
        return Lease(self._database, f"upload {sha1}")
