"""The language of Discourse's /filter page."""

from collections.abc import Callable
from typing import Any

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import InstrumentedAttribute, Session

from toolhost.db.forum import ForumPostRow, ForumTopicRow
from toolhost.errors import ForumError
from toolhost.forum.built_in.full_text import matching_posts
from toolhost.forum.built_in.query_words import (
    Word,
    in_categories,
    user_ids,
    with_status,
    with_tags,
    words_of,
)
from toolhost.forum.built_in.rows import to_topic
from toolhost.forum.built_in.visibility import (
    Condition,
    listed_topics,
    visible_posts,
    visible_topics,
)
from toolhost.forum.identity import Reader
from toolhost.forum.values import Topic


def _pinned(word: Word) -> Condition:
    if word.value.lower() != "pinned":
        raise word.unknown("pinned")
    return ForumTopicRow.pinned.is_(True)


_FILTERS: dict[str, Callable[[Word], Condition]] = {
    "category": lambda word: in_categories(word.choices),
    "=category": lambda word: in_categories(word.choices, with_children=False),
    "tag": with_tags,
    "status": with_status,
    "in": _pinned,
    "topic": lambda word: ForumTopicRow.id.in_(
        Word(word.key, choice, False, False).number() for choice in word.choices
    ),
    "created-by": lambda word: ForumTopicRow.user_id.in_(user_ids(word)),
    "created-before": lambda word: ForumTopicRow.created_at <= word.moment(),
    "created-after": lambda word: ForumTopicRow.created_at >= word.moment(),
    "activity-before": lambda word: ForumTopicRow.last_posted_at <= word.moment(),
    "activity-after": lambda word: ForumTopicRow.last_posted_at >= word.moment(),
    "posts-min": lambda word: ForumTopicRow.posts_count >= word.number(),
    "posts-max": lambda word: ForumTopicRow.posts_count <= word.number(),
    "views-min": lambda word: ForumTopicRow.views >= word.number(),
    "views-max": lambda word: ForumTopicRow.views <= word.number(),
    "likes-min": lambda word: ForumTopicRow.like_count >= word.number(),
    "likes-max": lambda word: ForumTopicRow.like_count <= word.number(),
}
_ALIASES = {
    "categories": "category",
    "=categories": "=category",
    "tags": "tag",
    "latest-post-before": "activity-before",
    "latest-post-after": "activity-after",
}
_ORDERS: dict[str, ColumnElement[Any] | InstrumentedAttribute[Any]] = {
    "activity": ForumTopicRow.last_posted_at,
    "latest-post": ForumTopicRow.last_posted_at,
    "created": ForumTopicRow.created_at,
    "likes": ForumTopicRow.like_count,
    "views": ForumTopicRow.views,
    "title": func.lower(ForumTopicRow.title),
}


def filter_topics(session: Session, reader: Reader, text: str, offset: int, limit: int) -> list[Topic]:
    query = select(ForumTopicRow).where(
        visible_topics(session, reader), listed_topics(reader), ForumTopicRow.category_id.is_not(None)
    )
    keywords = []
    for word in words_of(text):
        key = _ALIASES.get(word.key, word.key)
        if key in _FILTERS:
            query = query.where(word.applied(_FILTERS[key](word)))
        elif key == "order":
            query = query.order_by(_order(word))
        elif key:
            # Discourse ignores it, and a tool would then act on topics that it meant to leave out.
            raise ForumError(f"The built-in forum has no filter {word.key}. It has: {', '.join(_FILTERS)}.")
        else:
            keywords.append(word)
    if keywords:
        matches = matching_posts(session, keywords)
        posts = visible_posts(session, reader).join(matches, matches.c.post_id == ForumPostRow.id)
        query = query.where(
            ForumTopicRow.id.in_(posts.with_only_columns(ForumPostRow.topic_id).correlate(None))
        )
    query = query.order_by(ForumTopicRow.last_posted_at.desc(), ForumTopicRow.id.desc())
    return [to_topic(row) for row in session.scalars(query.offset(offset).limit(limit))]


def _order(word: Word) -> ColumnElement[Any]:
    name = word.value.lower()
    column = _ORDERS.get(name.removesuffix("-asc"))
    if column is None:
        raise word.unknown(f"{', '.join(_ORDERS)}, each also with -asc")
    return column.asc() if name.endswith("-asc") else column.desc()
