"""Discourse has no route for custom fields, so those of a live site are kept here too."""

from typing import Literal

from pydantic import JsonValue
from sqlalchemy import delete, select
from sqlalchemy.dialects import postgresql, sqlite

from toolhost.db.database import Database
from toolhost.db.forum import ForumCustomFieldRow
from toolhost.services.forum.protocol import Forum

RecordKind = Literal["post", "topic", "user"]


class CustomFields:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, forum: Forum, kind: RecordKind, record_id: int, key: str) -> JsonValue:
        query = select(ForumCustomFieldRow.value).filter_by(
            forum=forum.key, kind=kind, record_id=record_id, key=key
        )
        with self._database.read() as session:
            value: JsonValue = session.scalar(query)
            return value

    def set(self, forum: Forum, kind: RecordKind, record_id: int, key: str, value: JsonValue) -> None:
        """None removes the field."""
        field = {"forum": forum.key, "kind": kind, "record_id": record_id, "key": key}
        with self._database.write() as session:
            if value is None:
                session.execute(delete(ForumCustomFieldRow).filter_by(**field))
                return
            insert = sqlite.insert if self._database.is_sqlite else postgresql.insert
            new_row = insert(ForumCustomFieldRow).values(**field, value=value)
            session.execute(new_row.on_conflict_do_update(index_elements=list(field), set_={"value": value}))
