from __future__ import annotations

import secrets
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from pydantic import BaseModel
from sqlalchemy import ColumnElement, delete, insert, select
from sqlalchemy.orm import InstrumentedAttribute

from toolhost.context import Context
from toolhost.db.base import now
from toolhost.db.batches import DELETED_AT_ONCE
from toolhost.db.database import Database
from toolhost.db.paging import PAGE_SIZE, Page, page_of
from toolhost.db.uploads import UploadRow
from toolhost.errors import ForumError, NotFoundError, UnavailableError
from toolhost.forum.short_url import ROUTE, served_path, sha1_of
from toolhost.settings import Settings
from toolhost.text import clip
from toolhost.uploads.files import WAIT_SECONDS, FileStore
from toolhost.uploads.new_file import NewFile

if TYPE_CHECKING:
    from toolhost.forum import Forums

# Too many to count through, and all exact in JavaScript.
_IDS = range(10**14, 10**15)
_ENOUGH_NAMES = 20
_LEAST_SECONDS = 1


class Upload(BaseModel):
    id: int
    url: str
    short_url: str


class UploadRecord(Upload):
    filename: str
    username: str | None
    user_id: int | None
    created_at: datetime
    """When this user last uploaded it."""


@dataclass(frozen=True)
class StoredFile:
    sha1: str
    filename: str | None
    """None where it was uploaded under several names: one user's name for it is not shown to another."""
    data: bytes


class Uploads:
    """A short URL opens a file to whoever has it. An id opens it only to the user who uploaded it."""

    def __init__(self, settings: Settings, database: Database, forums: Forums) -> None:
        self.files = FileStore(settings)
        self._settings = settings
        self._database = database
        self._forums = forums

    def create(self, file: NewFile, context: Context, seconds: float = WAIT_SECONDS) -> Upload:
        deadline = time.monotonic() + seconds
        if forum := self._forums.live_uploads(context, seconds):
            # The forum may encode an image again, which changes its short URL.
            sent = forum.create(file.filename, file.data)
            short_url, forum_url = sent.short_url, sent.url
        else:
            # The bytes go first, so that no row ever names a file that is not there.
            self.files.put(file.data, seconds)
            short_url, forum_url = file.short_url, None
        if (sha1 := sha1_of(short_url)) is None:
            raise ForumError("The forum took the file but gave no short URL for it.")
        claim = {
            "sha1": sha1,
            "short_url": short_url,
            "filename": file.filename,
            "forum_url": forum_url,
            "user_id": context.user_id,
            "username": context.username,
        }
        with self._database.write() as session:
            row = session.scalar(select(UploadRow).filter_by(**claim).limit(1).with_for_update())
            if row is None:
                row = UploadRow(id=secrets.choice(_IDS), **claim)
                session.add(row)
            row.created_at = now()
        # A deletion of the same bytes may have come between the two writes. See `_release`.
        seconds = max(deadline - time.monotonic(), _LEAST_SECONDS)
        if forum_url is None and not self.files.has(sha1, seconds):
            self.files.put(file.data, seconds)
        return Upload(id=row.id, url=forum_url or self._served_url(short_url), short_url=short_url)

    def preview(self, file: NewFile) -> Upload:
        """What `create` would be likely to answer. Nothing is stored."""
        return Upload(id=secrets.choice(_IDS), url=self._served_url(file.short_url), short_url=file.short_url)

    def url(self, short_url: str, context: Context, seconds: float = WAIT_SECONDS) -> str | None:
        if (sha1 := sha1_of(short_url)) is None:
            return None
        if known := self._in_file_store(sha1, UploadRow.short_url):
            return self._served_url(short_url if short_url in known else known[0])
        forum = self._forums.live_uploads(context, seconds)
        return forum.url(short_url) if forum else None

    def read(self, reference: int | str, context: Context, seconds: float = WAIT_SECONDS) -> bytes | None:
        """The bytes behind an id or a short URL. None if there are none, or none for this user."""
        short_url = self._short_url_by_id(reference, context) if isinstance(reference, int) else reference
        if short_url is None or sha1_of(short_url) is None:
            return None
        if stored := self.stored(short_url, seconds):
            return stored.data
        forum = self._forums.live_uploads(context, seconds)
        return forum.download(short_url, self._settings.limits.upload_bytes) if forum else None

    def stored(self, short_url: str, seconds: float = WAIT_SECONDS) -> StoredFile | None:
        """A file of our own store. What a live forum holds stays behind that forum's sign-in."""
        sha1 = sha1_of(short_url)
        if sha1 is None or not (names := self._in_file_store(sha1, UploadRow.filename)):
            return None
        return StoredFile(sha1, names[0] if len(names) == 1 else None, self.files.get(sha1, seconds))

    def list(self, *, after: str | None = None, limit: int = PAGE_SIZE) -> Page[UploadRecord]:
        """For admins. In the order of the ids, which are random."""
        with self._database.read() as session:
            return page_of(session, select(UploadRow), UploadRow.id, self._record, after=after, limit=limit)

    def delete(self, reference: int | str) -> int:
        """Deletes and counts the record with an id, or every record of the file at a URL or short URL.

        A file goes with its last record. One that a live forum holds stays there.
        """
        sha1 = sha1_of(reference.rpartition(ROUTE)[2]) if isinstance(reference, str) else None
        count = 0
        if isinstance(reference, int) and reference in _IDS:
            count = self._delete_where(UploadRow.id == reference)
        elif sha1:
            count = self._delete_where(UploadRow.sha1 == sha1)
        # A crash may have left a file with no record.
        if not (count or (sha1 and self._release(sha1))):
            raise NotFoundError(f"There is no upload {clip(str(reference), 200)!r}.")
        return count

    def delete_before(self, moment: datetime, between_files: Callable[[], None] = lambda: None) -> int:
        """Deletes and counts the records that were last uploaded before then."""
        is_old, count = UploadRow.created_at < moment, 0
        while True:
            with self._database.read() as session:
                batch = session.scalars(select(UploadRow.sha1).where(is_old).limit(DELETED_AT_ONCE)).all()
            if not batch:
                return count
            # File by file, so that a crash leaves only one without its record.
            for sha1 in set(batch):
                count += self._delete_where(is_old, UploadRow.sha1 == sha1)
                between_files()

    def _delete_where(self, *conditions: ColumnElement[bool]) -> int:
        statement = delete(UploadRow).where(*conditions).returning(*UploadRow.__table__.columns)
        with self._database.write() as session:
            deleted = session.execute(statement).all()
        try:
            for sha1 in {row.sha1 for row in deleted}:
                self._release(sha1)
        except UnavailableError:
            # Without its records, the file would never be listed or expire.
            with self._database.write() as session:
                session.execute(insert(UploadRow), [row._asdict() for row in deleted])
            raise
        return len(deleted)

    def _release(self, sha1: str) -> bool:
        """Removes the file if no record names it.

        No lock spans the store and the database, so this and `create` each write, and then look at the
        other's side. Whichever looks last puts the file back.
        """
        if self._in_file_store(sha1, UploadRow.filename) or (data := self.files.find(sha1)) is None:
            return False
        self.files.remove(sha1)
        if self._in_file_store(sha1, UploadRow.filename):
            self.files.put(data)
        return True

    def _record(self, row: UploadRow) -> UploadRecord:
        url = row.forum_url or self._served_url(row.short_url)
        return UploadRecord.model_validate({**vars(row), "url": url})

    def _in_file_store(self, sha1: str, column: InstrumentedAttribute[str]) -> Sequence[str]:
        query = select(column).distinct().where(UploadRow.sha1 == sha1, UploadRow.forum_url.is_(None))
        with self._database.read() as session:
            return session.scalars(query.order_by(column).limit(_ENOUGH_NAMES)).all()

    def _short_url_by_id(self, upload_id: int, context: Context) -> str | None:
        with self._database.read() as session:
            row = session.get(UploadRow, upload_id) if upload_id in _IDS else None
            return row.short_url if row and _may_read(row, context) else None

    def _served_url(self, short_url: str) -> str:
        return f"{self._settings.public_url.rstrip('/')}{served_path(short_url)}"


def _may_read(upload: UploadRow, context: Context) -> bool:
    """A context may name its user in either way. Ids decide where both have one, as names change hands."""
    if upload.user_id is not None and context.user_id is not None:
        return upload.user_id == context.user_id
    if upload.username is not None and context.username is not None:
        return upload.username.casefold() == context.username.casefold()
    return upload.user_id is None and upload.username is None
