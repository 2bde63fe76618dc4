"""Reading the built-in forum, private parts included."""

from toolhost.context import RecordId
from toolhost.db.paging import Page
from toolhost.forum.built_in.browser import Browser, Group, Revision
from toolhost.forum.values import Category, Channel, ChatMessage, Post, Topic, User
from toolhost.web.current import current_host
from toolhost.web.endpoints.inputs import Paging
from toolhost.web.endpoints.resource import Resource

resource = Resource("Built-in forum", url_prefix="/api/v1/forum")


class TopicSearch(Paging):
    category_id: RecordId | None = None


@resource.operation("GET /users")
def list_forum_users(query: Paging) -> Page[User]:
    """List the users"""
    return _browser().users(**dict(query))


@resource.operation("GET /groups")
def list_forum_groups(query: Paging) -> Page[Group]:
    """List the groups"""
    return _browser().groups(**dict(query))


@resource.operation("GET /categories")
def list_categories(query: Paging) -> Page[Category]:
    """List the categories"""
    return _browser().categories(**dict(query))


@resource.operation("GET /topics")
def list_topics(query: TopicSearch) -> Page[Topic]:
    """List the topics and private messages, newest first"""
    return _browser().topics(**dict(query))


@resource.operation("GET /topics/<int:topic_id>/posts")
def list_posts(topic_id: int, query: Paging) -> Page[Post]:
    """List a topic's posts"""
    return _browser().posts(topic_id, **dict(query))


@resource.operation("GET /posts/<int:post_id>/revisions")
def list_revisions(post_id: int, query: Paging) -> Page[Revision]:
    """List a post's earlier texts, newest first"""
    return _browser().revisions(post_id, **dict(query))


@resource.operation("GET /channels")
def list_channels(query: Paging) -> Page[Channel]:
    """List the chat channels"""
    return _browser().channels(**dict(query))


@resource.operation("GET /channels/<int:channel_id>/messages")
def list_chat_messages(channel_id: int, query: Paging) -> Page[ChatMessage]:
    """List a channel's messages, newest first"""
    return _browser().messages(channel_id, **dict(query))


def _browser() -> Browser:
    return current_host().services.forums.browser
