"""The language of Discourse's search box."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from toolhost.db.forum import ForumPostRow, ForumTopicRow
from toolhost.forum.built_in.full_text import matching_posts
from toolhost.forum.built_in.query_words import (
    Word,
    in_categories,
    user_ids,
    with_status,
    with_tags,
    words_of,
)
from toolhost.forum.built_in.rows import WITH_AUTHOR_AND_TOPIC, to_topic
from toolhost.forum.built_in.visibility import Condition, listed_topics, visible_posts
from toolhost.forum.identity import Reader
from toolhost.forum.values import SearchHit
from toolhost.text import clip

EXCERPT_LENGTH = 300

_FILTERS: dict[str, Callable[[Word], Condition]] = {
    "category": lambda word: in_categories(word.choices),
    "categories": lambda word: in_categories(word.choices),
    "user": lambda word: ForumPostRow.user_id.in_(user_ids(word)),
    "tag": with_tags,
    "tags": with_tags,
    "status": with_status,
    "before": lambda word: ForumPostRow.created_at < word.moment(),
    "after": lambda word: ForumPostRow.created_at > word.moment(),
    "min_posts": lambda word: ForumTopicRow.posts_count >= word.number(),
    "max_posts": lambda word: ForumTopicRow.posts_count <= word.number(),
    "min_views": lambda word: ForumTopicRow.views >= word.number(),
    "max_views": lambda word: ForumTopicRow.views <= word.number(),
    "topic": lambda word: ForumTopicRow.id == word.number(),
}
_SHORTHANDS = {"@": "user", "#": "category"}
_PLACES = ("title", "first", "pinned", "messages", "personal", "all")
_ORDERS: dict[str, ColumnElement[Any] | None] = {
    "relevance": None,
    "latest": ForumPostRow.created_at.desc(),
    "oldest": ForumPostRow.created_at.asc(),
    "latest_topic": ForumTopicRow.created_at.desc(),
    "oldest_topic": ForumTopicRow.created_at.asc(),
    "views": ForumTopicRow.views.desc(),
    "likes": ForumPostRow.like_count.desc(),
}


@dataclass
class _Query:
    text: list[Word] = field(default_factory=list)
    filters: list[Condition] = field(default_factory=list)
    places: set[str] = field(default_factory=set)
    order: ColumnElement[Any] | None = None

    def add(self, word: Word) -> None:
        if not word.key and not word.quoted and word.value[0] in _SHORTHANDS:
            word = Word(_SHORTHANDS[word.value[0]], word.value[1:], word.negated, quoted=False)
        if word.key in _FILTERS:
            self.filters.append(word.applied(_FILTERS[word.key](word)))
        elif word.key == "order":
            if word.value.lower() not in _ORDERS:
                raise word.unknown(", ".join(_ORDERS))
            self.order = _ORDERS[word.value.lower()]
        elif word.key == "in":
            if word.value.lower() not in _PLACES:
                raise word.unknown(", ".join(_PLACES))
            self.places.add(word.value.lower())
        else:
            self.text.append(word.as_text())

    def conditions(self) -> list[Condition]:
        conditions = list(self.filters)
        if self.places & {"messages", "personal"}:
            conditions.append(ForumTopicRow.category_id.is_(None))
        elif "all" not in self.places:
            conditions.append(ForumTopicRow.category_id.is_not(None))
        if "first" in self.places:
            conditions.append(ForumPostRow.post_number == 1)
        if "pinned" in self.places:
            conditions.append(ForumTopicRow.pinned.is_(True))
        return conditions


def search(session: Session, reader: Reader, text: str, limit: int) -> list[SearchHit]:
    query = _Query()
    for word in words_of(text):
        query.add(word)

    posts = visible_posts(session, reader).where(listed_topics(reader), *query.conditions())
    order = [] if query.order is None else [query.order]
    if query.text:
        matches = matching_posts(session, query.text, titles_only="title" in query.places)
        posts = posts.join(matches, matches.c.post_id == ForumPostRow.id)
        order.append(matches.c.score.desc())
    order += [ForumTopicRow.last_posted_at.desc(), ForumPostRow.id.asc()]

    ranked = posts.with_only_columns(
        ForumPostRow.id,
        func.row_number().over(order_by=order).label("overall"),
        func.row_number().over(partition_by=ForumPostRow.topic_id, order_by=order).label("in_topic"),
    ).subquery()
    best = select(ForumPostRow).join(ranked, ranked.c.id == ForumPostRow.id).where(ranked.c.in_topic == 1)
    best = best.options(*WITH_AUTHOR_AND_TOPIC).order_by(ranked.c.overall).limit(limit)
    return [_hit(row, query.text) for row in session.scalars(best)]


def _hit(row: ForumPostRow, words: Sequence[Word]) -> SearchHit:
    return SearchHit(
        topic=to_topic(row.topic),
        post_number=row.post_number,
        username=row.user.username,
        excerpt=_excerpt(row.plain, words),
        created_at=row.created_at,
        like_count=row.like_count,
    )


def _excerpt(text: str, words: Sequence[Word]) -> str:
    """The opening, unless the first match lies beyond it."""
    lowered = text.lower()
    first = min((at for word in words if (at := lowered.find(word.value.lower())) >= 0), default=0)
    if first < EXCERPT_LENGTH * 2 // 3:
        return clip(text, EXCERPT_LENGTH)
    return clip("…" + text[first - EXCERPT_LENGTH // 3 :], EXCERPT_LENGTH)
