"""Finds the records that a write names, or says in Discourse's words that they are not there."""

from toolhost.bindings.discourse.access import SIMULATED_ID, Access
from toolhost.bindings.discourse.arguments import id_or_name, integer, required
from toolhost.db.base import now
from toolhost.errors import ForumError
from toolhost.forum import Reader, Topic
from toolhost.forum.values import Category


def target_id(name: str, value: object) -> int:
    """What is not an id finds nothing."""
    return integer(required(name, value), or_digits=True) or 0


def target_topic(access: Access, reader: Reader, topic_id: object) -> Topic:
    number = target_id("topic_id", topic_id)
    if access.simulated and number == SIMULATED_ID:
        return Topic(
            id=number, title="", slug="topic", posts_count=1, highest_post_number=1, created_at=now()
        )
    if (topic := access.forum.topic(reader, number)) is None:
        raise ForumError("Topic not found")
    return topic


def target_category(access: Access, reader: Reader, value: object) -> Category:
    wanted = id_or_name("category", value)
    # A category may be named 2024.
    readings: list[int | str] = [str(wanted), wanted] if isinstance(value, str) else [wanted]
    for reading in dict.fromkeys(readings):
        if category := access.forum.category(reader, reading):
            return category
    raise ForumError("Category not found")
