"""Recognises toolhost's own posts, edits and chat messages when the site's webhook reports them back.

They are known by their text, noted before it is sent: the report can arrive before we are told an id.
"""

from datetime import timedelta
from hashlib import sha256

from sqlalchemy import delete, select

from toolhost.db.base import now
from toolhost.db.database import Database
from toolhost.db.own_writes import OwnWriteRow
from toolhost.text import storable

# Discourse's last retry of a webhook comes after 156 minutes.
REMEMBERED_FOR = timedelta(hours=4)


class OwnWrites:
    """`target` is the author's username for something new, and the post's id for an edit."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def note(self, target: str | int, text: str) -> None:
        with self._database.write() as session:
            session.add(OwnWriteRow(digest=_digest(target, text)))
            session.execute(delete(OwnWriteRow).where(OwnWriteRow.created_at < now() - REMEMBERED_FOR))

    def include(self, target: str | int, text: str) -> bool:
        query = select(OwnWriteRow.id).filter_by(digest=_digest(target, text))
        with self._database.read() as session:
            return session.scalar(query.where(OwnWriteRow.created_at >= now() - REMEMBERED_FOR)) is not None


def comparable(text: str) -> str:
    """Without the white space, which a site tidies."""
    return "".join(storable(text).split())


def _digest(target: str | int, text: str) -> str:
    return sha256(f"{target!r}".lower().encode() + comparable(text).encode()).hexdigest()
