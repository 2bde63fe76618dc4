from __future__ import annotations

import secrets
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, and_, delete, false, func, select, true
from sqlalchemy.orm import InstrumentedAttribute, aliased

from toolhost.context import Context
from toolhost.db.base import now
from toolhost.db.batches import DELETED_AT_ONCE
from toolhost.db.database import Database
from toolhost.db.paging import PAGE_SIZE, Page, integer_cursor
from toolhost.db.uploads import UploadRow
from toolhost.errors import ForumError, NotFoundError, UnavailableError
from toolhost.forum.short_url import ROUTE, served_path, sha1_of
from toolhost.settings import Settings
from toolhost.text import clip, storable
from toolhost.uploads.files import WAIT_SECONDS, FileStore
from toolhost.uploads.new_file import NewFile
from toolhost.uploads.ownership import may_read
from toolhost.uploads.removals import Removals

if TYPE_CHECKING:
    from toolhost.forum import Forums

# Too many to count through, and all exact in JavaScript.
_IDS = range(10**14, 10**15)
_ENOUGH_NAMES = 20
_ENOUGH_WORDS = 20
_LEAST_SECONDS = 1
_POLL_SECONDS = 0.05
_EPOCH, _MICROSECOND = datetime.fromtimestamp(0, UTC), timedelta(microseconds=1)

_other = aliased(UploadRow)
_RECORDS = select(UploadRow, select(func.count()).where(_other.sha1 == UploadRow.sha1).scalar_subquery())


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
    on_forum: bool = Field(description="A Discourse site holds the file, and keeps it after a deletion here.")
    copies: int = Field(description="How many uploads share the file, this one included.")

    @property
    def user(self) -> str:
        return self.username or str(self.user_id or "")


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
        self.removals = Removals(database, self.files)
        self._settings = settings
        self._database = database
        self._forums = forums

    def create(
        self, file: NewFile, context: Context, seconds: float = WAIT_SECONDS, *, keep_here: bool = False
    ) -> Upload:
        """It goes to the live forum, if there is one, unless `keep_here`."""
        deadline = time.monotonic() + seconds
        if not keep_here and (forum := self._forums.live_uploads(context, seconds)):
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
        while (row := self._claim(claim)) is None:
            if time.monotonic() > deadline:
                raise UnavailableError("An upload with the same content is being deleted. Try again.")
            time.sleep(_POLL_SECONDS)
        # A deletion of the same bytes may have come between the two writes. None can from now on.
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

    def read_for_reply(self, short_urls: Sequence[str], context: Context, seconds: float) -> dict[str, bytes]:
        """Those that the context's user, and everyone who will see a reply in its place, may open."""
        files = {one: stored.data for one in short_urls if (stored := self.stored(one, seconds))}
        missing = [one for one in short_urls if one not in files]
        if missing and (forum := self._forums.live_uploads(context, seconds)):
            files |= forum.download_for_reply(missing, self._settings.limits.upload_bytes)
        return files

    def stored(self, short_url: str, seconds: float = WAIT_SECONDS) -> StoredFile | None:
        """A file of our own store. What a live forum holds stays behind that forum's sign-in."""
        sha1 = sha1_of(short_url)
        if sha1 is None or not (names := self._in_file_store(sha1, UploadRow.filename)):
            return None
        return StoredFile(sha1, names[0] if len(names) == 1 else None, self.files.get(sha1, seconds))

    def list(
        self, *, search: str = "", after: str | None = None, limit: int = PAGE_SIZE
    ) -> Page[UploadRecord]:
        """For admins, newest first. `search` is a file's URL or short URL, or words of its name and user."""
        query = _RECORDS.where(_matches(search.strip())).order_by(
            UploadRow.created_at.desc(), UploadRow.id.desc()
        )
        if after is not None:
            moment, upload_id = _position(after)
            query = query.where(
                UploadRow.created_at <= moment, (UploadRow.created_at < moment) | (UploadRow.id < upload_id)
            )
        with self._database.read() as session:
            records = [self._record(*found) for found in session.execute(query.limit(limit + 1))]
        following = _cursor(records[limit - 1]) if len(records) > limit else None
        return Page(items=records[:limit], next=following)

    def named_by(self, reference: int | str) -> Sequence[UploadRecord]:
        """For admins: the record with an id, or every record of the file at a URL or short URL."""
        query = _RECORDS.where(_is_named_by(reference)).order_by(UploadRow.created_at)
        with self._database.read() as session:
            return [self._record(*found) for found in session.execute(query)]

    def delete(self, reference: int | str) -> int:
        """Deletes and counts the records that are `named_by` it.

        A file goes with its last record. One that a live forum holds stays there.
        """
        with self._database.write() as session:
            sha1s = session.scalars(
                delete(UploadRow).where(_is_named_by(reference)).returning(UploadRow.sha1)
            ).all()
            files = set(sha1s)
            # A crash may have left a file with no record.
            if not files and (sha1 := _sha1_in(reference)) and self.files.has(sha1, _LEAST_SECONDS):
                files = {sha1}
            if not files:
                raise NotFoundError(f"There is no upload {clip(str(reference), 200)!r}.")
            self.removals.note(session, files)
        self._database.after_commit(lambda: self.removals.carry_out(files))
        return len(sha1s)

    def delete_before(self, moment: datetime, between_files: Callable[[], None] = lambda: None) -> int:
        """Deletes and counts the records that were last uploaded before then."""
        is_old, count = UploadRow.created_at < moment, 0
        batch = select(UploadRow.id).where(is_old).limit(DELETED_AT_ONCE)
        statement = delete(UploadRow).where(is_old, UploadRow.id.in_(batch)).returning(UploadRow.sha1)
        while True:
            with self._database.write() as session:
                sha1s = session.scalars(statement).all()
                self.removals.note(session, set(sha1s))
            if not sha1s:
                self._database.after_commit(lambda: self.removals.catch_up(between_files))
                return count
            count += len(sha1s)
            between_files()

    def _claim(self, claim: Mapping[str, Any]) -> UploadRow | None:
        """None while the file is being removed."""
        with self._database.write() as session:
            if self.removals.is_under_way(session, claim["sha1"]):
                return None
            row = session.scalar(select(UploadRow).filter_by(**claim).limit(1).with_for_update())
            if row is None:
                row = UploadRow(id=secrets.choice(_IDS), **claim)
                session.add(row)
            row.created_at = now()
        return row

    def _record(self, row: UploadRow, copies: int) -> UploadRecord:
        url = row.forum_url or self._served_url(row.short_url)
        return UploadRecord.model_validate(
            {**vars(row), "url": url, "on_forum": bool(row.forum_url), "copies": copies}
        )

    def _in_file_store(self, sha1: str, column: InstrumentedAttribute[str]) -> Sequence[str]:
        query = select(column).distinct().where(UploadRow.sha1 == sha1, UploadRow.forum_url.is_(None))
        with self._database.read() as session:
            return session.scalars(query.order_by(column).limit(_ENOUGH_NAMES)).all()

    def _short_url_by_id(self, upload_id: int, context: Context) -> str | None:
        with self._database.read() as session:
            row = session.get(UploadRow, upload_id) if upload_id in _IDS else None
            return row.short_url if row and may_read(row.user_id, row.username, context) else None

    def _served_url(self, short_url: str) -> str:
        return f"{self._settings.public_url.rstrip('/')}{served_path(short_url)}"


def _sha1_in(reference: int | str) -> str | None:
    return sha1_of(reference.rpartition(ROUTE)[2]) if isinstance(reference, str) else None


def _is_named_by(reference: int | str) -> ColumnElement[bool]:
    if isinstance(reference, int) and reference in _IDS:
        return UploadRow.id == reference
    return UploadRow.sha1 == sha1 if (sha1 := _sha1_in(reference)) else false()


def _matches(search: str) -> ColumnElement[bool]:
    if search.startswith("upload://") or ROUTE in search:
        return _is_named_by(search)
    words = storable(search).split()[:_ENOUGH_WORDS]
    line = UploadRow.filename + " " + func.coalesce(UploadRow.username, "")
    return and_(true(), *(line.icontains(word, autoescape=True) for word in words))


def _cursor(record: UploadRecord) -> str:
    return f"{(record.created_at - _EPOCH) // _MICROSECOND}-{record.id}"


def _position(cursor: str) -> tuple[datetime, int]:
    microseconds, _, upload_id = cursor.partition("-")
    # Further digits would pass the year 9999.
    return _EPOCH + integer_cursor(microseconds[:17]) * _MICROSECOND, integer_cursor(upload_id)
