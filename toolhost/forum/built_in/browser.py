"""Everything in the built-in forum, page by page, for admins."""

from collections.abc import Callable
from typing import Any

from sqlalchemy import Select, func, select
from sqlalchemy.orm import InstrumentedAttribute

from toolhost.db.database import Database
from toolhost.db.forum import (
    ForumCategoryRow,
    ForumChannelRow,
    ForumChatMessageRow,
    ForumGroupRow,
    ForumMembershipRow,
    ForumPostRow,
    ForumRevisionRow,
    ForumTopicRow,
    ForumUserRow,
)
from toolhost.db.paging import PAGE_SIZE, Item, Page, Row, page_of
from toolhost.errors import NotFoundError
from toolhost.forum.built_in import rows
from toolhost.forum.values import Category, Channel, ChatMessage, Post, Time, Topic, User, Value


class Revision(Value):
    """An earlier text of a post, and the edit that replaced it."""

    version: int
    raw: str
    editor: str
    edit_reason: str | None
    created_at: Time


class Group(Value):
    name: str
    members: int


class Browser:
    def __init__(self, database: Database) -> None:
        self._database = database

    def users(self, *, after: str | None = None, limit: int = PAGE_SIZE) -> Page[User]:
        return self._page(select(ForumUserRow), ForumUserRow.username_lower, rows.to_user, after, limit)

    def groups(self, *, after: str | None = None, limit: int = PAGE_SIZE) -> Page[Group]:
        names = self._page(select(ForumGroupRow), ForumGroupRow.name, lambda row: row.name, after, limit)
        group = ForumMembershipRow.group_name
        query = select(group, func.count()).where(group.in_(names.items)).group_by(group)
        with self._database.connect() as connection:
            sizes = dict(connection.execute(query).all())
        return Page(
            items=[Group(name=name, members=sizes.get(name, 0)) for name in names.items], next=names.next
        )

    def categories(self, *, after: str | None = None, limit: int = PAGE_SIZE) -> Page[Category]:
        return self._page(select(ForumCategoryRow), ForumCategoryRow.id, rows.to_category, after, limit)

    def topics(
        self, category_id: int | None = None, *, after: str | None = None, limit: int = PAGE_SIZE
    ) -> Page[Topic]:
        """Newest first. Without a category: all of them, private messages too."""
        query = select(ForumTopicRow)
        query = query if category_id is None else query.filter_by(category_id=category_id)
        return self._page(query, ForumTopicRow.id, rows.to_topic, after, limit, descending=True)

    def posts(self, topic_id: int, *, after: str | None = None, limit: int = PAGE_SIZE) -> Page[Post]:
        query = select(ForumPostRow).filter_by(topic_id=topic_id)
        return self._page(query, ForumPostRow.post_number, rows.to_post, after, limit)

    def revisions(self, post_id: int, *, after: str | None = None, limit: int = PAGE_SIZE) -> Page[Revision]:
        query = select(ForumRevisionRow).filter_by(post_id=post_id)
        return self._page(query, ForumRevisionRow.version, _to_revision, after, limit, descending=True)

    def channels(self, *, after: str | None = None, limit: int = PAGE_SIZE) -> Page[Channel]:
        return self._page(select(ForumChannelRow), ForumChannelRow.id, rows.to_channel, after, limit)

    def channel(self, channel_id: int) -> Channel:
        with self._database.read() as session:
            if row := session.get(ForumChannelRow, channel_id):
                return rows.to_channel(row)
        raise NotFoundError(f"The built-in forum has no channel {channel_id}.")

    def messages(
        self, channel_id: int, *, after: str | None = None, limit: int = PAGE_SIZE
    ) -> Page[ChatMessage]:
        """Newest first."""
        query = select(ForumChatMessageRow).filter_by(channel_id=channel_id)
        return self._page(query, ForumChatMessageRow.id, rows.to_chat_message, after, limit, descending=True)

    def _page(
        self,
        query: Select[Row],
        key: InstrumentedAttribute[Any],
        shape: Callable[[Row], Item],
        after: str | None,
        limit: int,
        descending: bool = False,
    ) -> Page[Item]:
        with self._database.read() as session:
            return page_of(session, query, key, shape, after=after, limit=limit, descending=descending)


def _to_revision(row: ForumRevisionRow) -> Revision:
    return Revision(
        version=row.version,
        raw=row.raw,
        editor=row.editor.username,
        edit_reason=row.edit_reason,
        created_at=row.created_at,
    )
