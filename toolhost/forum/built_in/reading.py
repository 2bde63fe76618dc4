from collections.abc import Sequence

from sqlalchemy import ColumnElement, func, select

from toolhost.db.database import Database
from toolhost.db.forum import (
    ForumCategoryRow,
    ForumChannelRow,
    ForumChatMessageRow,
    ForumPostRow,
    ForumTagRow,
    ForumTopicRow,
    ForumUserRow,
)
from toolhost.errors import ForumError
from toolhost.forum.built_in import rows
from toolhost.forum.built_in.search import search
from toolhost.forum.built_in.topic_filter import filter_topics
from toolhost.forum.built_in.visibility import (
    Condition,
    visible_categories,
    visible_channels,
    visible_posts,
    visible_topics,
)
from toolhost.forum.identity import PUBLIC_READER, Reader
from toolhost.forum.lookups import Lookups
from toolhost.forum.protocol import BUILT_IN_KEY
from toolhost.forum.values import (
    Category,
    Channel,
    ChatMessage,
    ListedCategory,
    Post,
    Profile,
    SearchHit,
    Tag,
    Topic,
    User,
)

_FIRST_POSTS, _LAST_POSTS = ForumPostRow.post_number.asc(), ForumPostRow.post_number.desc()


class BuiltInReads:
    """The half of `Forum` that reads."""

    key = BUILT_IN_KEY
    bot_username = "toolhost_bot"

    def __init__(self, database: Database, base_url: str) -> None:
        self._database = database
        self.base_url = base_url
        self.lookups = Lookups()

    def bot(self) -> User:
        if user := self.user(self.bot_username):
            return user
        raise ForumError(f"User not found: {self.bot_username}")

    def groups(self, user: User) -> tuple[str, ...]:
        return user.groups

    def user(self, id_or_username: int | str) -> User | None:
        with self._database.read() as session:
            row = rows.find_user(session, id_or_username)
            return rows.to_user(row) if row else None

    def profile(self, user: User) -> Profile:
        with self._database.read() as session:
            posts = visible_posts(session, PUBLIC_READER).where(ForumPostRow.user_id == user.id)
            return Profile(
                **user.model_dump(include=set(Profile.model_fields)),
                trust_level=rows.TRUST_LEVEL,
                created_at=session.get_one(ForumUserRow, user.id).created_at,
                last_posted_at=session.scalar(posts.with_only_columns(func.max(ForumPostRow.created_at))),
            )

    def category(self, reader: Reader, id_or_name: int | str) -> Category | None:
        with self._database.read() as session:
            row = session.scalar(rows.category_query(id_or_name).where(visible_categories(session, reader)))
            return rows.to_category(row) if row else None

    def categories(self, reader: Reader) -> list[ListedCategory]:
        topics = select(func.count()).where(
            ForumTopicRow.category_id == ForumCategoryRow.id, ForumTopicRow.visible
        )
        query = select(ForumCategoryRow, topics.scalar_subquery()).order_by(ForumCategoryRow.id)
        with self._database.read() as session:
            found = session.execute(query.where(visible_categories(session, reader)))
            return [ListedCategory(**dict(rows.to_category(row)), topic_count=count) for row, count in found]

    def public_tags(self, limit: int) -> list[Tag]:
        query = select(ForumTagRow.name, func.count()).join(ForumTopicRow).group_by(ForumTagRow.name)
        with self._database.read() as session:
            query = query.where(visible_topics(session, PUBLIC_READER), ForumTopicRow.visible)
            found = session.execute(query.order_by(func.count().desc(), ForumTagRow.name).limit(limit))
            return [Tag(name=name, topic_count=count) for name, count in found]

    def topic(self, reader: Reader, topic_id: int) -> Topic | None:
        with self._database.read() as session:
            query = select(ForumTopicRow).filter_by(id=topic_id).where(visible_topics(session, reader))
            row = session.scalar(query)
            return rows.to_topic(row) if row else None

    def post(self, reader: Reader, post_id: int) -> Post | None:
        return next(iter(self._posts(reader, _FIRST_POSTS, 1, ForumPostRow.id == post_id)), None)

    def posts_at(self, reader: Reader, topic_id: int, post_numbers: Sequence[int]) -> list[Post]:
        numbered = ForumPostRow.post_number.in_(post_numbers)
        return self._posts(
            reader, _FIRST_POSTS, len(post_numbers), ForumPostRow.topic_id == topic_id, numbered
        )

    def first_posts(self, reader: Reader, topic_id: int, limit: int) -> list[Post]:
        return self._posts(reader, _FIRST_POSTS, limit, ForumPostRow.topic_id == topic_id)

    def recent_posts(self, reader: Reader, topic_id: int, limit: int, up_to: int | None = None) -> list[Post]:
        end = [] if up_to is None else [ForumPostRow.id <= up_to]
        return self._posts(reader, _LAST_POSTS, limit, ForumPostRow.topic_id == topic_id, *end)[::-1]

    def filter_topics(self, reader: Reader, query: str, offset: int, limit: int) -> list[Topic]:
        with self._database.read() as session:
            return filter_topics(session, reader, query, offset, limit)

    def search(self, reader: Reader, query: str, limit: int) -> list[SearchHit]:
        with self._database.read() as session:
            return search(session, reader, query, limit)

    def channel(self, user: User, id_or_name: int | str) -> Channel | None:
        with self._database.read() as session:
            row = session.scalar(rows.channel_query(id_or_name).where(visible_channels(user)))
            return rows.to_channel(row) if row else None

    def chat_message(
        self, user: User, channel_id: int, message_id: int, thread_id: int | None = None
    ) -> ChatMessage | None:
        return next(iter(self._messages(user, channel_id, 1, ForumChatMessageRow.id == message_id)), None)

    def chat_history(
        self, user: User, channel_id: int, limit: int, up_to: int | None = None, thread_id: int | None = None
    ) -> list[ChatMessage]:
        row = ForumChatMessageRow
        outside_threads = row.thread_id.is_(None) | (row.thread_id == row.id)
        here = outside_threads if thread_id is None else row.thread_id == thread_id
        return self._messages(user, channel_id, limit, here, *([] if up_to is None else [row.id <= up_to]))

    def _posts(
        self, reader: Reader, order: ColumnElement[int], limit: int, *conditions: Condition
    ) -> list[Post]:
        with self._database.read() as session:
            query = visible_posts(session, reader).where(*conditions).order_by(order).limit(limit)
            return [rows.to_post(row) for row in session.scalars(query.options(*rows.WITH_AUTHOR_AND_TOPIC))]

    def _messages(self, user: User, channel_id: int, limit: int, *conditions: Condition) -> list[ChatMessage]:
        query = (
            select(ForumChatMessageRow)
            .join(ForumChannelRow)
            .where(ForumChannelRow.id == channel_id, visible_channels(user), *conditions)
            .order_by(ForumChatMessageRow.id.desc())
        )
        with self._database.read() as session:
            return [rows.to_chat_message(row) for row in session.scalars(query.limit(limit))][::-1]
