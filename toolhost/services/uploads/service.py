from __future__ import annotations

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pydantic import BaseModel
from sqlalchemy import select
from sqlalchemy.orm import InstrumentedAttribute

from toolhost.context import Context
from toolhost.db.database import Database
from toolhost.db.uploads import UploadRow
from toolhost.errors import ForumError
from toolhost.services.uploads.files import WAIT_SECONDS, FileStore
from toolhost.services.uploads.new_file import NewFile
from toolhost.services.uploads.short_url import served_path, sha1_of
from toolhost.settings import Settings

if TYPE_CHECKING:
    from toolhost.services.forum import Forums

# Too many to count through, and all exact in JavaScript.
_IDS = range(10**14, 10**15)
_ENOUGH_NAMES = 20


class Upload(BaseModel):
    id: int
    url: str
    short_url: str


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
            row = session.scalar(select(UploadRow).filter_by(**claim).limit(1))
            if row is None:
                row = UploadRow(id=secrets.choice(_IDS), **claim)
                session.add(row)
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
