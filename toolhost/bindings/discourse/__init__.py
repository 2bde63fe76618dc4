"""The `discourse` global. Its checks, error texts and result shapes are the same on either forum."""

from toolhost.bindings.discourse.custom_fields import get_custom_field, set_custom_field
from toolhost.bindings.discourse.editing import edit_post, edit_topic, set_tags
from toolhost.bindings.discourse.finding import filter_topics, search
from toolhost.bindings.discourse.posting import (
    create_chat_message,
    create_post,
    create_staged_user,
    create_topic,
)
from toolhost.bindings.discourse.reading import (
    base_url,
    get_post,
    get_topic,
    get_topic_post,
    get_topic_posts,
    get_user,
)

__all__ = [
    "base_url",
    "create_chat_message",
    "create_post",
    "create_staged_user",
    "create_topic",
    "edit_post",
    "edit_topic",
    "filter_topics",
    "get_custom_field",
    "get_post",
    "get_topic",
    "get_topic_post",
    "get_topic_posts",
    "get_user",
    "search",
    "set_custom_field",
    "set_tags",
]
