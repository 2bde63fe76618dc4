"""Routes for reading topics, posts, lists and search."""

import html

from tests.support.discourse_stand_in.accounts import basic_user, tag_objects, trust_level
from tests.support.discourse_stand_in.routing import FORBIDDEN, NOT_FOUND, failure, route
from tests.support.web_server import Reply
from toolhost.forum import SYSTEM_READER
from toolhost.forum.values import ListedTopic

CHUNK, TOPICS_PER_PAGE, HITS_PER_PAGE = 20, 30, 50
ALL = 10_000


def post_json(site, post, *left_out):
    """app/serializers/post_serializer.rb"""
    fields = post.model_dump(mode="json", exclude={"topic", *left_out})
    if post.username in site.deleted_users:
        return fields | dict.fromkeys(("user_id", "username", "name", "trust_level"))
    return fields | {"trust_level": trust_level(site, post.username)}


def may_reply(user, topic):
    """lib/guardian/topic_guardian.rb, for a topic that the user sees."""
    return bool(user) and (user.staff or not (topic.closed or topic.archived))


def _listed(call, topic):
    fields = topic.model_dump(mode="json", include=set(ListedTopic.model_fields))
    category_id = topic.category.id if topic.category else None
    return fields | {"category_id": category_id, "tags": tag_objects(call.site, topic.tags)}


def _in_stream(call, posts):
    left_out = ["post_url"] if call.param("include_raw") == "true" else ["post_url", "raw"]
    return [post_json(call.site, post, *left_out) for post in posts]


@route("GET", "/posts/{id}.json")
def post(call, post_id):
    if found := call.forum.post(call.reader, int(post_id)):
        return post_json(call.site, found)
    return FORBIDDEN if call.forum.post(SYSTEM_READER, int(post_id)) else NOT_FOUND


@route("GET", "/posts/by_number/{topic_id}/{number}.json")
def post_by_number(call, topic_id, number):
    found = call.forum.posts_at(call.reader, int(topic_id), [int(number)])
    return post_json(call.site, found[0]) if found else NOT_FOUND


@route("GET", "/t/{id}.json")
def topic_page(call, topic_id):
    if (topic := call.forum.topic(call.reader, int(topic_id))) is None:
        # app/controllers/topics_controller.rb
        is_hidden = call.site.detailed_404 and call.forum.topic(SYSTEM_READER, int(topic_id))
        return FORBIDDEN if is_hidden else NOT_FOUND
    posts = call.forum.first_posts(call.reader, topic.id, ALL)
    list_only = ("bumped", "bumped_at", "unseen", "liked", "bookmarked")
    page = {name: value for name, value in _listed(call, topic).items() if name not in list_only}
    page |= topic.model_dump(include={"views", "like_count", "visibility_reason_id"})
    page["post_stream"] = {"posts": _in_stream(call, posts[:CHUNK]), "stream": [one.id for one in posts]}
    # app/serializers/topic_view_details_serializer.rb: a right that the viewer lacks is left out,
    # and so is a recipient who is also in one of the message's groups.
    page["details"] = {"can_create_post": True} if may_reply(call.user, topic) else {}
    if not topic.private_message:
        # Nor does the OpenAPI file know of deleted users.
        return Reply(page) if call.site.deleted_users else page
    people = topic.participants
    named = [one for one in people.users if set(call.forum.user(one.id).groups).isdisjoint(people.groups)]
    details = page["details"] | {
        "allowed_users": [basic_user(user) for user in named],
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
    """app/controllers/list_controller.rb"""
    page = int(call.param("page", 0))
    topics = call.forum.filter_topics(call.reader, call.param("q"), page * TOPICS_PER_PAGE, TOPICS_PER_PAGE)
    entries = [_listed(call, one) | {"views": one.views, "like_count": one.like_count} for one in topics]
    more = {"more_topics_url": f"/filter?page={page + 1}"} if len(topics) == TOPICS_PER_PAGE else {}
    return {"topic_list": {"topics": entries, "per_page": TOPICS_PER_PAGE, **more}}


@route("GET", "/topics/private-messages/{username}.json")
def inbox(call, _username):
    hits = call.forum.search(call.reader, "in:messages", TOPICS_PER_PAGE)
    return Reply({"topic_list": {"topics": [_listed(call, hit.topic) for hit in hits]}})


@route("GET", "/search.json")
def search(call):
    """app/controllers/search_controller.rb"""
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


@route("GET", "/tags.json")
def tags(call):
    """app/controllers/tags_controller.rb. Listed by group, a group's tags are only under `extras`."""
    found = [
        {"id": number, "text": tag.name, "name": tag.name, "count": tag.topic_count}
        for number, tag in enumerate(call.forum.public_tags(1000), 1)
    ]
    if call.site.tags_by_group:
        return Reply({"tags": [], "extras": {"tag_groups": [{"id": 1, "name": "All", "tags": found}]}})
    return {"tags": found, "extras": {"categories": []}}
