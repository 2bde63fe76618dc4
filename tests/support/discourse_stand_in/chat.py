"""Routes of the chat plugin, none of which is in the OpenAPI file."""

from tests.support.discourse_stand_in.accounts import basic_user
from tests.support.discourse_stand_in.routing import FORBIDDEN, NOT_FOUND, route

AROUND_TARGET = 25
ALL = 10_000


def channel_json(channel, viewer):
    fields = channel.model_dump(include={"id", "title", "slug"})
    if not channel.direct:
        return fields | {"chatable_type": "Category", "chatable_id": channel.category.id}
    others = [basic_user(user) for user in channel.participants.users if user.id != viewer.id]
    return fields | {
        "chatable_type": "DirectMessage",
        "chatable_id": channel.id,
        "chatable": {"users": others},
    }


def message_json(message):
    fields = message.model_dump(mode="json", include={"id", "message", "created_at", "thread_id"})
    answered = {"in_reply_to": {"id": message.in_reply_to_id}} if message.in_reply_to_id else {}
    user = {"id": message.user_id, "username": message.username}
    return fields | answered | {"chat_channel_id": message.channel_id, "user": user}


@route("GET", "/chat/api/channels")
def channels(call):
    wanted, offset = call.param("filter").lower(), int(call.param("offset", 0))
    found = [
        channel_json(one, call.user)
        for one in call.site.browser.channels(limit=ALL).items
        if wanted in f"{one.title.lower()} {one.slug}"
        and not one.direct
        and call.forum.channel(call.user, one.id)
    ]
    return {"channels": found[offset : offset + int(call.param("limit", 25))], "meta": {}}


@route("GET", "/chat/api/channels/{id}")
def channel(call, channel_id):
    found = call.forum.channel(call.user, int(channel_id))
    return {"channel": channel_json(found, call.user)} if found else NOT_FOUND


@route("GET", "/chat/api/channels/{id}/messages")
@route("GET", "/chat/api/channels/{id}/threads/{thread_id}/messages")
def messages(call, channel_id, thread_id=None):
    channel_id, target = int(channel_id), int(call.param("target_message_id", 0))
    history = call.forum.chat_history(call.user, channel_id, ALL, thread_id=thread_id and int(thread_id))
    before = [one for one in history if not target or one.id < target]
    if not target or call.param("direction") == "past":
        page = before[-int(call.param("page_size")) :]
    elif found := call.forum.chat_message(call.user, channel_id, target):
        page = [*before[-AROUND_TARGET:], found, *[one for one in history if one.id > target][:AROUND_TARGET]]
    else:
        return NOT_FOUND
    return {"messages": [message_json(one) for one in page]}


@route("POST", "/chat/api/channels/{id}/memberships/me")
def join(call, channel_id):
    if call.forum.channel(call.user, int(channel_id)) is None:
        return FORBIDDEN
    call.site.memberships.add((call.user.id, int(channel_id)))
    return {"membership": {"following": True}}


@route("POST", "/chat/{id}.json")
def send(call, channel_id):
    found = call.forum.channel(call.user, int(channel_id))
    if not (
        found and (found.direct or call.user.id < 0 or (call.user.id, found.id) in call.site.memberships)
    ):
        return NOT_FOUND
    return {
        "success": "OK",
        "message_id": call.forum.create_chat_message(call.user, found.id, **call.body).id,
    }
