"""Topics, posts and search hits as scripts know them."""

from urllib.parse import urlsplit

from pydantic import JsonValue

from toolhost.forum.values import ListedTopic, Post, SearchHit, Topic, timestamp

Shaped = dict[str, JsonValue]


def list_form(topic: Topic) -> Shaped:
    return topic.model_dump(mode="json", include=set(ListedTopic.model_fields))


def post_shape(post: Post) -> Shaped:
    return post.model_dump(mode="json", exclude={"topic"}) | {"topic": list_form(post.topic)}


def filing(topic: Topic) -> Shaped:
    category = topic.category
    return {
        "category_id": category.id if category else None,
        "category_name": category.name if category else None,
        "category_slug": category.slug if category else None,
        "tags": list(topic.tags),
    }


def topic_shape(topic: Topic, base_url: str) -> Shaped:
    counts = topic.model_dump(include={"first_post_id", "views", "like_count"})
    return {**list_form(topic), "url": _relative_url(topic, base_url), **filing(topic), **counts}


def search_row(hit: SearchHit, base_url: str) -> Shaped:
    topic = hit.topic
    row: Shaped = {
        "title": topic.title,
        "url": f"{_relative_url(topic, base_url)}/{hit.post_number}",
        "username": hit.username,
        "excerpt": hit.excerpt,
        "created": timestamp(hit.created_at),
        "category": topic.category.full_name if topic.category else None,
        "likes": hit.like_count,
        "topic_views": topic.views,
        "topic_likes": topic.like_count,
        "topic_replies": topic.posts_count - 1,
    }
    return row | {"tags": ", ".join(topic.tags)} if topic.tags else row


def _relative_url(topic: Topic, base_url: str) -> str:
    """With the site's subfolder, so that it works as a link in a post."""
    return urlsplit(base_url).path + topic.path
