from collections.abc import Sequence
from contextlib import suppress

from sqlalchemy import select
from sqlalchemy.orm import Session

from toolhost.db.base import now
from toolhost.db.forum import ForumChatMessageRow, ForumPostRow, ForumRevisionRow, ForumTopicRow
from toolhost.errors import ConflictError, ForumError
from toolhost.forum.built_in import new_rows, rows
from toolhost.forum.built_in.reading import BuiltInReads
from toolhost.forum.built_in.visibility import (
    visible_categories,
    visible_channels,
    visible_posts,
    visible_topics,
)
from toolhost.forum.identity import Author, Reader
from toolhost.forum.markup import MAX_TEXT_LENGTH
from toolhost.forum.protocol import ForumDeniedError
from toolhost.forum.values import ChatMessage, Posted, User

# Discourse's visibility reasons.
MANUALLY_UNLISTED, MANUALLY_RELISTED = 3, 4
MAX_REASON_LENGTH = 1000


class BuiltInForum(BuiltInReads):
    """Members post where they can read, and edit what is theirs. Staff moderate; admins see everything."""

    def speaking_as(self, username: str | None) -> "BuiltInForum":
        if username is None:
            return self
        if (account := self.user(username) or self.enrol(username)) is None or account.staff:
            raise ForumError(f"{username} cannot be a persona's account. Name an ordinary one.")
        forum = BuiltInForum(self._database, self.base_url)
        forum.bot_username = account.username
        return forum

    def enrol(self, username: str) -> User | None:
        if new_rows.is_username(username):
            # Another run may be enrolling the same person.
            with suppress(ConflictError), self._database.write() as session:
                session.add(new_rows.new_user(username))
        return self.user(username)

    def create_staged_user(self, email: str, username: str, name: str) -> User | None:
        row = new_rows.new_user(username, name, email)
        row.staged = True
        try:
            with self._database.write() as session:
                session.add(row)
        except ConflictError:
            return None
        return self.user(row.id)

    def create_topic(
        self, author: Author, category_id: int, title: str, raw: str, tags: Sequence[str] = ()
    ) -> Posted:
        topic = new_rows.new_topic(author.user.id, title)
        topic.category_id = category_id
        new_rows.replace_tags(topic, tags)
        post = ForumPostRow(user_id=author.user.id, **new_rows.rendered(raw))
        with self._database.write() as session:
            _require_category(session, author.rights, category_id)
            return new_rows.add_post(session, topic, post)

    def create_post(
        self, author: Author, topic_id: int, raw: str, reply_to: int | None = None, whisper: bool = False
    ) -> Posted:
        rights = author.rights
        post = ForumPostRow(
            user_id=author.user.id, reply_to_post_number=reply_to, whisper=whisper, **new_rows.rendered(raw)
        )
        with self._database.write() as session:
            topic = _locked_topic(session, rights, topic_id)
            _require(rights.staff or not (whisper or topic.closed or topic.archived))
            if reply_to is not None:
                posts = visible_posts(session, Reader(rights)).where(ForumPostRow.topic_id == topic_id)
                answered = session.scalar(posts.where(ForumPostRow.post_number == reply_to))
                if answered is None:
                    raise ForumError(f"The topic has no post number {reply_to}")
                post.whisper = whisper or answered.whisper
            return new_rows.add_post(session, topic, post)

    def edit_post(self, user: User, post_id: int, raw: str, reason: str | None = None) -> None:
        text = new_rows.rendered(raw)
        reason = new_rows.checked("The edit reason", reason, MAX_REASON_LENGTH) if reason else None
        with self._database.write() as session:
            query = visible_posts(session, Reader(user)).where(ForumPostRow.id == post_id)
            if (post := session.scalar(query.with_for_update(of=ForumPostRow))) is None:
                raise ForumDeniedError
            _require(_may_edit(user, post.user_id, post.topic))
            if raw == post.raw:
                return
            session.add(
                ForumRevisionRow(
                    post_id=post_id, version=post.version, raw=post.raw, editor_id=user.id, edit_reason=reason
                )
            )
            post.raw, post.cooked, post.plain = raw, text["cooked"], text["plain"]
            post.version, post.edit_reason, post.updated_at = post.version + 1, reason, now()

    def move_topic(self, user: User, topic_id: int, category_id: int) -> None:
        with self._database.write() as session:
            topic = _locked_topic(session, user, topic_id)
            _require(_may_edit(user, topic.user_id, topic) and topic.category_id is not None)
            _require_category(session, user, category_id)
            topic.category_id = category_id

    def set_visible(self, user: User, topic_id: int, visible: bool) -> None:
        _require(user.staff)
        with self._database.write() as session:
            topic = _locked_topic(session, user, topic_id)
            if topic.visible != visible:
                topic.visible = visible
                topic.visibility_reason_id = MANUALLY_RELISTED if visible else MANUALLY_UNLISTED

    def set_tags(self, user: User, topic_id: int, tags: Sequence[str], append: bool = False) -> None:
        with self._database.write() as session:
            topic = _locked_topic(session, user, topic_id)
            _require(_may_edit(user, topic.user_id, topic))
            new_rows.replace_tags(topic, [*(tag.name for tag in topic.tags if append), *tags])

    def create_chat_message(
        self,
        user: User,
        channel_id: int,
        message: str,
        thread_id: int | None = None,
        in_reply_to_id: int | None = None,
    ) -> ChatMessage:
        row = ForumChatMessageRow(
            channel_id=channel_id,
            user_id=user.id,
            message=new_rows.checked("Message", message, MAX_TEXT_LENGTH),
            thread_id=thread_id,
            in_reply_to_id=in_reply_to_id,
        )
        with self._database.write() as session:
            channel = session.scalar(rows.channel_query(channel_id).where(visible_channels(user)))
            _require(channel is not None)
            if in_reply_to_id is not None:
                _chat_message(session, channel_id, in_reply_to_id)
            if thread_id is not None:
                root = _chat_message(session, channel_id, thread_id)
                row.thread_id = root.thread_id = root.thread_id or root.id
            session.add(row)
            session.flush()
            return rows.to_chat_message(row)


def _require(allowed: bool) -> None:
    if not allowed:
        raise ForumDeniedError


def _may_edit(user: User, owner_id: int, topic: ForumTopicRow) -> bool:
    return user.staff or (user.id == owner_id and not topic.archived)


def _require_category(session: Session, user: User, category_id: int) -> None:
    query = rows.category_query(category_id).where(visible_categories(session, Reader(user)))
    _require(session.scalar(query) is not None)


def _locked_topic(session: Session, user: User, topic_id: int) -> ForumTopicRow:
    query = select(ForumTopicRow).filter_by(id=topic_id).where(visible_topics(session, Reader(user)))
    if (topic := session.scalar(query.with_for_update(of=ForumTopicRow))) is None:
        raise ForumDeniedError
    return topic


def _chat_message(session: Session, channel_id: int, message_id: int) -> ForumChatMessageRow:
    row = session.scalar(select(ForumChatMessageRow).filter_by(channel_id=channel_id, id=message_id))
    if row is None:
        raise ForumError(f"The channel has no message {message_id}")
    return row
