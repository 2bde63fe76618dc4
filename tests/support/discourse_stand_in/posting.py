"""Routes that write topics and posts."""

import json

from sqlalchemy import update

from tests.support.discourse_stand_in.accounts import basic_user, may_create_topic, tag_objects
from tests.support.discourse_stand_in.routing import FORBIDDEN, NOT_FOUND, failure, route
from tests.support.discourse_stand_in.topics import may_reply, post_json
from tests.support.web_server import Reply
from toolhost.db.forum import ForumPostRow, ForumRecipientRow
from toolhost.forum import SYSTEM_READER, Author


def _refusal(text):
    return Reply({"action": "create_post", "errors": [text]}, 422)


def _understood_tags(call):
    """Tags of the other shape are dropped without a word."""
    tags = call.body.get("tags", [])
    if call.site.old_tags:
        return [tag for tag in tags if isinstance(tag, str)]
    return [tag["name"] for tag in tags if isinstance(tag, dict)]


def _may_use(call, tags):
    return call.user.staff or call.site.staff_tags.isdisjoint(tags)


@route("POST", "/posts.json")
def create_post(call):
    """app/controllers/posts_controller.rb: the same request gets the same answer for two minutes."""
    if call.body.get("whisper") and not call.user.staff:
        return FORBIDDEN
    signature = json.dumps([call.user.id, call.body], sort_keys=True)
    if signature not in call.site.recent_posts:
        call.site.recent_posts[signature] = _create(call)
    return call.site.recent_posts[signature]


def _create(call):
    body = call.body
    # lib/new_post_manager.rb: skip_validations skips neither of these.
    if not call.user.staff and any(word in body["raw"] for word in call.site.blocked_words):
        return _refusal("Ce mot n'est pas autorisé")
    if call.site.holds_posts and not call.user.staff:
        return Reply({"action": "enqueued", "success": True, "pending_count": 1})
    if "topic_id" in body:
        posted = _reply(call)
    else:
        posted = _message_to_address(call) if body.get("archetype") == "private_message" else _topic(call)
    return (
        posted
        if isinstance(posted, Reply)
        else post_json(call.site, call.forum.post(SYSTEM_READER, posted.id))
    )


def _reply(call):
    body = call.body
    topic = call.forum.topic(call.reader, body["topic_id"])
    # lib/post_creator.rb: this is a failed validation, not a 403.
    if topic is None or not may_reply(call.user, topic):
        return _refusal("Un problème est survenu. Ce sujet a peut-être été fermé ou supprimé ?")
    reply_to, whisper = body.get("reply_to_post_number"), body.get("whisper", False)
    return call.forum.create_post(Author(call.user), topic.id, body["raw"], reply_to, whisper)


def _topic(call):
    """lib/topic_creator.rb: skip_validations also skips the checks of the category and the tags."""
    body, tags = call.body, _understood_tags(call)
    if call.forum.category(SYSTEM_READER, body["category"]) is None:
        return failure(400, "invalid_parameters")
    if not body.get("skip_validations"):
        category = call.forum.category(call.reader, body["category"])
        if not (category and may_create_topic(call.site, call.user, category)):
            return FORBIDDEN
        if not _may_use(call, tags):
            return _refusal("Impossible d'ajouter les étiquettes")
    author = Author(call.user, system_rights=True)
    return call.forum.create_topic(author, body["category"], body["title"], body["raw"], tags)


def _message_to_address(call):
    """lib/topic_creator.rb stages the recipient, and lib/post_jobs_enqueuer.rb alerts them."""
    body, address = call.body, call.body["target_recipients"]
    if not call.user.staff:
        return _refusal("Vous ne pouvez pas envoyer de messages à des adresses")
    local_part = address.partition("@")[0]
    user = call.forum.create_staged_user(address, f"{local_part}1", local_part)
    if not body.get("import_mode"):
        call.site.mails.append(address)
    return call.site.setup.add_private_message(
        call.user.username, [user.username], body["title"], body["raw"]
    )


@route("DELETE", "/t/{id}.json")
def delete_topic(call, topic_id):
    """app/controllers/topics_controller.rb, as are the routes below that name no other file."""
    if not call.user.staff:
        return Reply({"errors": ["La suppression a échoué"]}, 422)
    call.site.deleted_topics.add(int(topic_id))
    return Reply()


@route("PUT", "/posts/{id}.json")
def edit_post(call, post_id):
    """app/controllers/posts_controller.rb"""
    change = call.body["post"]
    call.forum.edit_post(call.user, int(post_id), change["raw"], change.get("edit_reason"))
    return {"post": post_json(call.site, call.forum.post(SYSTEM_READER, int(post_id)))}


@route("PUT", "/t/-/{id}.json")
def change_topic(call, topic_id):
    if "category_id" in call.body:
        category = call.forum.category(call.reader, call.body["category_id"])
        if not (category and may_create_topic(call.site, call.user, category)):
            return Reply({"errors": ["Vous ne pouvez pas déplacer ce sujet"]}, 403)
        call.forum.move_topic(call.user, int(topic_id), category.id)
    if "tags" in call.body:
        call.forum.set_tags(call.user, int(topic_id), _understood_tags(call))
    return {"basic_topic": {"id": int(topic_id)}}


@route("PUT", "/t/{id}/status.json")
def set_status(call, topic_id):
    enabled = call.body["enabled"] == "true"
    if not call.user.staff:
        return FORBIDDEN
    if call.body["status"] == "visible":
        call.forum.set_visible(call.user, int(topic_id), enabled)
    else:
        call.site.setup.mark_topic(int(topic_id), **{call.body["status"]: enabled})
    return {"success": "OK", "topic_status_update": None}


@route("PUT", "/t/{id}/tags.json")
def set_tags(call, topic_id):
    """Older sites require the parameter, which an empty list does not satisfy."""
    tags = _understood_tags(call)
    if call.site.old_tags and not call.body.get("tags"):
        return failure(400, "invalid_parameters", "param is missing or the value is empty: tags")
    if not _may_use(call, tags):
        return Reply({"errors": ["Cette étiquette est réservée aux responsables"]}, 422)
    call.forum.set_tags(call.user, int(topic_id), tags)
    return {"basic_topic": {"id": int(topic_id)}, "tags": tag_objects(call.site, tags)}


@route("POST", "/t/{id}/invite.json")
def invite(call, topic_id):
    if (topic := call.forum.topic(call.reader, int(topic_id))) is None:
        return NOT_FOUND
    user = call.forum.user(call.body["user"])
    if not topic.private_message or user.id in [one.id for one in topic.participants.users]:
        return Reply({"errors": ["Impossible d'inviter"]}, 422)
    with call.site.database.write() as session:
        session.add(ForumRecipientRow(topic_id=topic.id, user_id=user.id))
    return {"user": basic_user(user)}


@route("POST", "/t/{id}/change-owner.json")
def change_owner(call, _topic_id):
    """The new owner's name must match in letter case."""
    if not call.user.admin:
        return FORBIDDEN
    owner = call.forum.user(call.body["username"])
    if owner is None or owner.username != call.body["username"]:
        return Reply({"failed": "FAILED"}, 422)
    with call.site.database.write() as session:
        posts = update(ForumPostRow).where(ForumPostRow.id.in_(call.body["post_ids"]))
        session.execute(posts.values(user_id=owner.id))
    return {"success": "OK"}
