"""Discourse has no route for custom fields, so those of a live site are kept here too."""

import json
from typing import Literal

from sqlalchemy import delete, select

from toolhost.db.database import Database
from toolhost.db.forum import ForumCustomFieldRow
from toolhost.db.upsert import upsert_into
from toolhost.forum.protocol import Forum
from toolhost.storage.service import Entry
from toolhost.vault.cipher import Cipher

RecordKind = Literal["post", "topic", "user"]


class CustomFields:
    def __init__(self, database: Database, cipher: Cipher) -> None:
        self._database = database
        self._cipher = cipher

    def get(self, forum: Forum, kind: RecordKind, record_id: int, key: str) -> Entry | None:
        query = select(ForumCustomFieldRow.value).filter_by(
            forum=forum.key, kind=kind, record_id=record_id, key=key
        )
        with self._database.read() as session:
            sealed = session.scalar(query)
            return Entry(**json.loads(self._cipher.decrypt(sealed, session))) if sealed else None

    def set(self, forum: Forum, kind: RecordKind, record_id: int, key: str, entry: Entry) -> None:
        """A value of None removes the field."""
        field = {"forum": forum.key, "kind": kind, "record_id": record_id, "key": key}
        with self._database.write() as session:
            if entry.value is None:
                session.execute(delete(ForumCustomFieldRow).filter_by(**field))
                return
            value = self._cipher.encrypt(entry.content, session)
            new_row = upsert_into(self._database, ForumCustomFieldRow).values(**field, value=value)
            session.execute(new_row.on_conflict_do_update(index_elements=list(field), set_={"value": value}))
