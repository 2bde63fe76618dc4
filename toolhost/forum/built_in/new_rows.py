"""Checks and makes the rows that both tools and the site's owner add."""

import re
from collections.abc import Sequence

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from toolhost.db.base import now
from toolhost.db.forum import ForumPostRow, ForumTagRow, ForumTopicRow, ForumUserRow
from toolhost.errors import ForumError
from toolhost.forum.markup import MAX_TEXT_LENGTH, cook, plain_text
from toolhost.forum.names import tag_names, topic_slug
from toolhost.forum.values import Posted

MAX_TITLE_LENGTH = 255
MAX_TAGS, MAX_TAG_LENGTH = 50, 100


def is_username(text: str) -> bool:
    return re.fullmatch(r"\w[\w.-]{0,59}", text) is not None


def checked(subject: str, text: str, max_length: int) -> str:
    if not text.strip():
        raise ForumError(f"{subject} can't be blank")
    if len(text) > max_length:
        raise ForumError(f"{subject} is limited to {max_length} characters; it has {len(text)}")
    return text


def new_user(username: str, name: str | None = None, email: str | None = None) -> ForumUserRow:
    if not is_username(username):
        raise ForumError("Username must be up to 60 letters, digits, dots, dashes and underscores")
    if email is not None and (len(email) > 254 or not re.fullmatch(r"[^@\s]+@[^@\s]+", email)):
        raise ForumError("Email is invalid")
    return ForumUserRow(
        username=username,
        username_lower=username.lower(),
        name=checked("Name", name or username, MAX_TITLE_LENGTH),
        email=email and email.lower(),
    )


def new_topic(user_id: int, title: str) -> ForumTopicRow:
    title = " ".join(checked("Title", title, MAX_TITLE_LENGTH).split())
    return ForumTopicRow(title=title, slug=topic_slug(title), user_id=user_id, last_posted_at=now())


def replace_tags(topic: ForumTopicRow, tags: Sequence[str]) -> None:
    names = [checked("A tag", name, MAX_TAG_LENGTH) for name in tag_names(tags)]
    if len(names) > MAX_TAGS:
        raise ForumError(f"A topic can have at most {MAX_TAGS} tags")
    kept = {tag.name: tag for tag in topic.tags}
    topic.tags = [kept.get(name) or ForumTagRow(name=name) for name in names]


def rendered(raw: str) -> dict[str, str]:
    """A post's three text columns. Call it before the transaction, since a long post takes a while."""
    cooked = cook(checked("Body", raw, MAX_TEXT_LENGTH))
    return {"raw": raw, "cooked": cooked, "plain": plain_text(cooked)}


def add_post(session: Session, topic: ForumTopicRow, post: ForumPostRow) -> Posted:
    """Gives it the next number, so the topic's row must be new or locked."""
    session.add(topic)
    session.flush()
    last = session.scalar(select(func.max(ForumPostRow.post_number)).filter_by(topic_id=topic.id)) or 0
    post.topic_id, post.post_number, post.heading = topic.id, last + 1, "" if last else topic.title
    session.add(post)
    session.flush()
    if not post.whisper:
        topic.posts_count += 1
        topic.reply_count += post.reply_to_post_number is not None
        topic.highest_post_number, topic.last_posted_at = post.post_number, post.created_at
    return Posted(
        id=post.id, topic_id=topic.id, topic_slug=topic.slug, post_number=post.post_number, cooked=post.cooked
    )
