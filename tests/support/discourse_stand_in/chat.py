"""Routes of the chat plugin, none of which is in the OpenAPI file."""

from datetime import timedelta

from tests.support.discourse_stand_in.accounts import basic_user
from tests.support.discourse_stand_in.routing import FORBIDDEN, NOT_FOUND, route
from tests.support.web_server import Reply
from toolhost.db.base import now
from toolhost.db.forum import ForumChatMessageRow
from toolhost.forum import SYSTEM

AROUND_TARGET = 25
MAX_PAGE_SIZE = 50
MAX_MESSAGE_LENGTH = 6000
ALL = 10_000


def _user_json(site, user):
    """chat: app/models/chat/null_user.rb and app/serializers/chat/message_user_serializer.rb"""
    if user.username in site.deleted_users:
        return {"id": None, "username": "supprimé", "name": None}
    return basic_user(user) | {"admin": user.admin, "moderator": user.moderator}


def _is_member(site, user, channel):
    return channel.direct or (user.id, channel.id) in site.memberships


def _may_join(site, user, channel):
    return channel.direct or user.admin or channel.category.name not in site.read_only_categories


def channel_json(site, channel, viewer):
    """chat: app/serializers/chat/channel_serializer.rb and direct_message_serializer.rb"""
    fields = channel.model_dump(include={"id", "title", "slug"}) | {
        "status": site.channel_statuses.get(channel.id, "open"),
        "threading_enabled": channel.id not in site.unthreaded_channels,
        "meta": {"can_join_chat_channel": _may_join(site, viewer, channel)},
    }
    if _is_member(site, viewer, channel):
        fields["current_user_membership"] = {"following": True}
    if not channel.direct:
        category = channel.category.model_dump(exclude={"parent_name"})
        return fields | {"chatable_type": "Category", "chatable_id": category["id"], "chatable": category}
    others = [_user_json(site, user) for user in channel.participants.users if user.id != viewer.id]
    return fields | {
        "chatable_type": "DirectMessage",
        "chatable_id": channel.id,
        "chatable": {"users": others},
    }


def message_json(site, message):
    """chat: app/serializers/chat/message_serializer.rb"""
    fields = message.model_dump(mode="json", include={"id", "message", "created_at", "thread_id"})
    if message.in_reply_to_id:
        fields["in_reply_to"] = {"id": message.in_reply_to_id}
    if message.username in site.deleted_users:
        fields["deleted_at"] = fields["created_at"]
    user = _user_json(site, site.forum.user(message.user_id))
    return fields | {
        "chat_channel_id": message.channel_id,
        "user": user,
        # plugins/chat/app/serializers/chat/message_serializer.rb, with app/serializers/upload_serializer.rb
        "uploads": site.attachments.get(message.id, []),
    }


def _unseen(call, channel_id):
    """chat: lib/chat/channel_fetcher.rb"""
    return (
        FORBIDDEN
        if any(one.id == channel_id for one in call.site.browser.channels(limit=ALL).items)
        else NOT_FOUND
    )


@route("GET", "/chat/api/channels")
def channels(call):
    wanted, offset = call.param("filter", "").lower(), int(call.param("offset", 0))
    found = [
        channel_json(call.site, one, call.user)
        for one in call.site.browser.channels(limit=ALL).items
        if wanted in f"{one.title.lower()} {one.slug}"
        and not one.direct
        and call.forum.channel(call.user, one.id)
    ]
    return {"channels": found[offset : offset + int(call.param("limit", 25))], "meta": {}}


@route("GET", "/chat/api/channels/{id}")
def channel(call, channel_id):
    found = call.forum.channel(call.user, int(channel_id))
    return {"channel": channel_json(call.site, found, call.user)} if found else _unseen(call, int(channel_id))


@route("GET", "/chat/api/channels/{id}/messages")
def channel_messages(call, channel_id):
    """chat: app/services/chat/list_channel_messages.rb"""
    channel_id = int(channel_id)
    history = call.forum.chat_history(call.user, channel_id, ALL)
    if channel_id in call.site.unthreaded_channels:
        threads = [call.forum.chat_history(call.user, channel_id, ALL, thread_id=one.id) for one in history]
        history = sorted(
            [*history, *(one for thread in threads for one in thread[1:])], key=lambda one: one.id
        )
    return _listing(call, channel_id, history, int(call.param("target_message_id", 0)))


@route("GET", "/chat/api/channels/{id}/threads/{thread_id}/messages")
def thread_messages(call, channel_id, thread_id):
    """chat: app/services/chat/list_channel_thread_messages.rb. Unasked, it starts at the last one read."""
    history = call.forum.chat_history(call.user, int(channel_id), ALL, thread_id=int(thread_id))
    if not history:
        return NOT_FOUND
    if call.param("fetch_from_last_message"):
        return _listing(call, int(channel_id), history, history[-1].id, inclusive=True)
    return _listing(call, int(channel_id), history, int(call.param("target_message_id", history[0].id)))


def _listing(call, channel_id, history, target, inclusive=False):
    """chat: app/queries/chat/messages_query.rb. A target that is not in `history` is left out."""
    size = int(call.param("page_size", MAX_PAGE_SIZE))
    if call.forum.channel(call.user, channel_id) is None:
        return _unseen(call, channel_id)
    if size > MAX_PAGE_SIZE:
        return Reply({"failed": "FAILED", "errors": ["Page size is too large"]}, 400)
    if target and call.forum.chat_message(call.user, channel_id, target) is None:
        return NOT_FOUND
    before = [one for one in history if not target or one.id < target + inclusive]
    if not target or call.param("direction") == "past":
        page, has_older = before[-size:], len(before) >= size
    else:
        rest = history[len(before) :]
        page, has_older = [*before[-AROUND_TARGET:], *rest[: AROUND_TARGET + 1]], len(before) >= AROUND_TARGET
    return {
        "messages": [message_json(call.site, one) for one in page],
        "meta": {"can_load_more_past": has_older},
    }


@route("POST", "/chat/api/channels/{id}/memberships/me")
def join(call, channel_id):
    """chat: app/controllers/chat/api/channels_current_user_membership_controller.rb"""
    found = call.forum.channel(call.user, int(channel_id))
    if found is None or not _may_join(call.site, call.user, found):
        return FORBIDDEN
    call.site.memberships.add((call.user.id, found.id))
    return {"membership": {"following": True}}


@route("POST", "/chat/{id}.json")
def send(call, channel_id):
    """chat: app/services/chat/create_message.rb, with the statuses of channel_messages_controller.rb"""
    user, text = call.user, call.body["message"]
    found = call.forum.channel(user, int(channel_id))
    if not (found and (user.id <= SYSTEM.id or _is_member(call.site, user, found))):
        return NOT_FOUND
    if call.site.channel_statuses.get(found.id, "open") not in (
        ("open", "closed") if user.staff else ("open",)
    ):
        return Reply({"errors": ["Le canal est fermé"]}, 422)
    # chat: config/settings.yml
    if len(text) > MAX_MESSAGE_LENGTH:
        return Reply({"errors": ["Le message est trop long"]}, 422)
    if _is_repeat(call, found, text):
        return Reply({"errors": ["Vous avez envoyé un message identique"]}, 422)
    return {"success": "OK", "message_id": call.forum.create_chat_message(user, found.id, **call.body).id}


@route("DELETE", "/chat/api/channels/{id}/messages/{message_id}")
def delete(call, channel_id, message_id):
    if (message := call.forum.chat_message(call.user, int(channel_id), int(message_id))) is None:
        return NOT_FOUND
    if message.user_id != call.user.id:
        return FORBIDDEN
    with call.site.database.write() as session:
        session.delete(session.get(ForumChatMessageRow, message.id))
    return {"success": "OK"}


def _is_repeat(call, channel, text):
    """chat: lib/chat/duplicate_message_validator.rb"""
    if call.user.id < 0 or (channel.direct and len(channel.participants.users) <= 2):
        return False
    return any(
        (one.user_id, one.message.lower()) == (call.user.id, text.strip().lower())
        and one.created_at > now() - timedelta(seconds=30)
        for one in call.forum.chat_history(call.user, channel.id, MAX_PAGE_SIZE)
    )
