"""Routes for topics, posts, lists and search."""

import html

from sqlalchemy import update

from tests.support.discourse_stand_in.accounts import basic_user, tag_objects
from tests.support.discourse_stand_in.routing import FORBIDDEN, NOT_FOUND, failure, route
from tests.support.web_server import Reply
from toolhost.db.forum import ForumPostRow, ForumRecipientRow
from toolhost.forum import SYSTEM_READER, Author
from toolhost.forum.values import ListedTopic

CHUNK, TOPICS_PER_PAGE, HITS_PER_PAGE = 20, 30, 50
ALL = 10_000


def post_json(post, *left_out):
    return post.model_dump(mode="json", exclude={"topic", *left_out})


def _listed(call, topic):
    fields = topic.model_dump(mode="json", include=set(ListedTopic.model_fields))
    category_id = topic.category.id if topic.category else None
    return fields | {"category_id": category_id, "tags": tag_objects(call.site, topic.tags)}


def _in_stream(call, posts):
    left_out = ["post_url"] if call.param("include_raw") == "true" else ["post_url", "raw"]
    return [post_json(post, *left_out) for post in posts]


@route("GET", "/posts/{id}.json")
def post(call, post_id):
    if found := call.forum.post(call.reader, int(post_id)):
        return post_json(found)
    return FORBIDDEN if call.forum.post(SYSTEM_READER, int(post_id)) else NOT_FOUND


@route("GET", "/posts/by_number/{topic_id}/{number}.json")
def post_by_number(call, topic_id, number):
    found = call.forum.posts_at(call.reader, int(topic_id), [int(number)])
    return post_json(found[0]) if found else NOT_FOUND


@route("GET", "/t/{id}.json")
def topic_page(call, topic_id):
    if (topic := call.forum.topic(call.reader, int(topic_id))) is None:
        return FORBIDDEN if call.forum.topic(SYSTEM_READER, int(topic_id)) else NOT_FOUND
    posts = call.forum.first_posts(call.reader, topic.id, ALL)
    list_only = ("bumped", "bumped_at", "unseen", "liked", "bookmarked")
    page = {name: value for name, value in _listed(call, topic).items() if name not in list_only}
    page |= topic.model_dump(include={"views", "like_count", "visibility_reason_id"})
    page["post_stream"] = {"posts": _in_stream(call, posts[:CHUNK]), "stream": [one.id for one in posts]}
    if not topic.private_message:
        return page
    people = topic.participants
    details = {
        "allowed_users": [basic_user(user) for user in people.users],
        "allowed_groups": [{"name": name} for name in people.groups],
    }
    # The OpenAPI file describes only topics that have a category.
    return Reply(page | {"details": details})


@route("GET", "/t/{id}/posts.json")
def more_posts(call, topic_id):
    posts = [call.forum.post(call.reader, int(post_id)) for post_id in sorted(call.query["post_ids[]"])]
    return {"post_stream": {"posts": _in_stream(call, filter(None, posts))}, "id": int(topic_id)}


@route("GET", "/filter.json")
def filtered(call):
    page = int(call.param("page", 0))
    topics = call.forum.filter_topics(call.reader, call.param("q"), page * TOPICS_PER_PAGE, TOPICS_PER_PAGE)
    entries = [_listed(call, one) | {"views": one.views, "like_count": one.like_count} for one in topics]
    more = {"more_topics_url": f"/filter?page={page + 1}"} if len(topics) == TOPICS_PER_PAGE else {}
    return {"topic_list": {"topics": entries, "per_page": TOPICS_PER_PAGE, **more}}


@route("GET", "/search.json")
def search(call):
    if len(call.param("q", "")) < 3:
        return failure(400, "invalid_parameters", "The search term is too short")
    end = int(call.param("page", 1)) * HITS_PER_PAGE
    hits = call.forum.search(call.reader, call.param("q"), end + 1)
    page = hits[end - HITS_PER_PAGE : end]
    posts = [
        hit.model_dump(mode="json", include={"post_number", "username", "created_at", "like_count"})
        | {"id": call.forum.posts_at(call.reader, hit.topic.id, [hit.post_number])[0].id}
        | {"topic_id": hit.topic.id, "blurb": html.escape(hit.excerpt)}
        for hit in page
    ]
    summary = {"term": call.param("q"), "error": None, "more_full_page_results": len(hits) > end or None}
    reply = {"posts": posts, "grouped_search_result": summary}
    return reply | {"topics": [_listed(call, hit.topic) for hit in page]} if page else reply


def _understood_tags(call):
    """Tags of the other shape are dropped without a word."""
    tags = call.body.get("tags", [])
    if call.site.old_tags:
        return [tag for tag in tags if isinstance(tag, str)]
    return [tag["name"] for tag in tags if isinstance(tag, dict)]


@route("POST", "/posts.json")
def create_post(call):
    body, author = call.body, Author(call.user)
    if call.site.holds_posts:
        return Reply({"action": "enqueued", "success": True, "pending_count": 1})
    if "topic_id" in body:
        reply_to, whisper = body.get("reply_to_post_number"), body.get("whisper", False)
        posted = call.forum.create_post(author, body["topic_id"], body["raw"], reply_to, whisper)
    else:
        tags = _understood_tags(call)
        posted = call.forum.create_topic(author, body["category"], body["title"], body["raw"], tags)
    return post_json(call.forum.post(SYSTEM_READER, posted.id))


@route("PUT", "/posts/{id}.json")
def edit_post(call, post_id):
    change = call.body["post"]
    call.forum.edit_post(call.user, int(post_id), change["raw"], change.get("edit_reason"))
    return {"post": post_json(call.forum.post(SYSTEM_READER, int(post_id)))}


@route("PUT", "/t/-/{id}.json")
def move_topic(call, topic_id):
    call.forum.move_topic(call.user, int(topic_id), call.body["category_id"])
    return {"basic_topic": {"id": int(topic_id)}}


@route("PUT", "/t/{id}/status.json")
def set_status(call, topic_id):
    assert call.body["status"] == "visible"
    call.forum.set_visible(call.user, int(topic_id), call.body["enabled"] == "true")
    return {"success": "OK", "topic_status_update": None}


@route("PUT", "/t/{id}/tags.json")
def set_tags(call, topic_id):
    call.forum.set_tags(call.user, int(topic_id), _understood_tags(call))
    return {"basic_topic": {"id": int(topic_id)}, "tags": tag_objects(call.site, _understood_tags(call))}


@route("POST", "/t/{id}/invite.json")
def invite(call, topic_id):
    user = call.forum.user(call.body["user"])
    with call.site.database.write() as session:
        session.add(ForumRecipientRow(topic_id=int(topic_id), user_id=user.id))
    return {"user": basic_user(user)}


@route("POST", "/t/{id}/change-owner.json")
def change_owner(call, _topic_id):
    if not call.user.admin:
        return FORBIDDEN
    owner = call.forum.user(call.body["username"])
    with call.site.database.write() as session:
        posts = update(ForumPostRow).where(ForumPostRow.id.in_(call.body["post_ids"]))
        session.execute(posts.values(user_id=owner.id))
    return {"success": "OK"}
