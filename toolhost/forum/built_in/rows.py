"""Finds rows by id or name, and turns them into the protocol's values."""

import html

from sqlalchemy import Select, select
from sqlalchemy.orm import Session, joinedload

from toolhost.db.forum import (
    ForumCategoryRow,
    ForumChannelRow,
    ForumChatMessageRow,
    ForumPostRow,
    ForumTopicRow,
    ForumUserRow,
)
from toolhost.forum.values import (
    REGULAR_POST,
    WHISPER,
    Category,
    Channel,
    ChatMessage,
    Participants,
    Post,
    Topic,
    User,
)

TRUST_LEVEL = 1
WITH_AUTHOR_AND_TOPIC = (
    joinedload(ForumPostRow.user).lazyload(ForumUserRow.memberships),
    joinedload(ForumPostRow.topic).joinedload(ForumTopicRow.category),
)
"""Halves the queries that reading posts takes."""


def find_user(session: Session, id_or_username: int | str) -> ForumUserRow | None:
    if isinstance(id_or_username, int):
        return session.get(ForumUserRow, id_or_username)
    return session.scalar(select(ForumUserRow).filter_by(username_lower=id_or_username.lower()))


def category_query(id_or_name: int | str) -> Select[ForumCategoryRow]:
    query = select(ForumCategoryRow)
    if isinstance(id_or_name, int):
        return query.filter_by(id=id_or_name)
    named = ForumCategoryRow.name_lower == id_or_name.lower()
    return query.where(named | (ForumCategoryRow.slug == id_or_name.lower())).order_by(named.desc())


def channel_query(id_or_name: int | str) -> Select[ForumChannelRow]:
    if isinstance(id_or_name, int):
        return select(ForumChannelRow).filter_by(id=id_or_name)
    named = ForumChannelRow.title_lower == id_or_name.lower()
    matches = named | (ForumChannelRow.slug == id_or_name.lower())
    return (
        select(ForumChannelRow)
        .where(matches, ForumChannelRow.category_id.is_not(None))
        .order_by(named.desc())
    )


def to_user(row: ForumUserRow) -> User:
    return User(
        id=row.id,
        username=row.username,
        name=row.name,
        admin=row.admin,
        moderator=row.moderator,
        staged=row.staged,
        groups=tuple(sorted(membership.group_name for membership in row.memberships)),
    )


def to_category(row: ForumCategoryRow) -> Category:
    return Category(
        id=row.id,
        name=row.name,
        slug=row.slug,
        parent_name=row.parent.name if row.parent else None,
        read_restricted=bool(row.readers),
    )


def to_topic(row: ForumTopicRow) -> Topic:
    return Topic(
        id=row.id,
        title=row.title,
        fancy_title=html.escape(row.title),
        slug=row.slug,
        posts_count=row.posts_count,
        reply_count=row.reply_count,
        highest_post_number=row.highest_post_number,
        created_at=row.created_at,
        last_posted_at=row.last_posted_at,
        bumped_at=row.last_posted_at,
        archetype="regular" if row.category else "private_message",
        pinned=row.pinned,
        visible=row.visible,
        closed=row.closed,
        archived=row.archived,
        category=to_category(row.category) if row.category else None,
        participants=Participants(
            users=tuple(to_user(one.user) for one in row.recipients if one.user),
            groups=tuple(one.group_name for one in row.recipients if one.group_name),
        ),
        tags=tuple(sorted(tag.name for tag in row.tags)),
        first_post_id=row.first_post_id,
        views=row.views,
        like_count=row.like_count,
        visibility_reason_id=row.visibility_reason_id,
    )


def to_post(row: ForumPostRow) -> Post:
    return Post(
        id=row.id,
        topic_id=row.topic_id,
        topic_slug=row.topic.slug,
        post_number=row.post_number,
        post_type=WHISPER if row.whisper else REGULAR_POST,
        reply_to_post_number=row.reply_to_post_number,
        user_id=row.user_id,
        username=row.user.username,
        name=row.user.name,
        raw=row.raw,
        cooked=row.cooked,
        created_at=row.created_at,
        updated_at=row.updated_at,
        version=row.version,
        edit_reason=row.edit_reason,
        admin=row.user.admin,
        moderator=row.user.moderator,
        staff=row.user.admin or row.user.moderator,
        trust_level=TRUST_LEVEL,
        post_url=f"/t/{row.topic.slug}/{row.topic_id}/{row.post_number}",
        topic=to_topic(row.topic),
    )


def to_channel(row: ForumChannelRow) -> Channel:
    return Channel(
        id=row.id,
        title=row.title,
        slug=row.slug,
        direct=row.category is None,
        category=to_category(row.category) if row.category else None,
        participants=Participants(users=tuple(to_user(member.user) for member in row.members)),
    )


def to_chat_message(row: ForumChatMessageRow) -> ChatMessage:
    return ChatMessage(
        id=row.id,
        channel_id=row.channel_id,
        user_id=row.user_id,
        username=row.user.username,
        message=row.message,
        thread_id=row.thread_id,
        in_reply_to_id=row.in_reply_to_id,
        created_at=row.created_at,
    )
