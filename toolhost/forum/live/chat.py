from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

from toolhost.db.base import now
from toolhost.forum.live import wire
from toolhost.forum.live.client import RestClient, parsed
from toolhost.forum.live.reading import DiscourseReads
from toolhost.forum.own_writes import OwnWrites
from toolhost.forum.protocol import ForumDeniedError
from toolhost.forum.values import Channel, ChatMessage, Participants, User
from toolhost.text import storable

CHANNELS = "/chat/api/channels"
CHANNELS_PER_PAGE, MAX_CHANNELS = 25, 500
MESSAGES_PER_PAGE = 50


class DiscourseChat(DiscourseReads):
    """Adds the part of `Forum` that the chat plugin serves."""

    def __init__(self, client: RestClient, own_writes: OwnWrites) -> None:
        super().__init__(client)
        self._own_writes = own_writes
        self._not_joined: set[tuple[str, int]] = set()

    def channel(self, user: User, id_or_name: int | str) -> Channel | None:
        if isinstance(id_or_name, int):
            page = self._client.get(wire.ChannelPage, user, f"{CHANNELS}/{id_or_name}")
            found = page.channel if page else None
        else:
            found = self._channel_named(user, storable(id_or_name).lower())
        if found is None:
            return None
        if found.current_user_membership is None:
            self._not_joined.add((user.username, found.id))
        channel = Channel(
            **found.model_dump(include={"id", "title", "slug"}),
            writable=found.can_join and (found.status == "open" or (found.status == "closed" and user.staff)),
            threaded=found.threading_enabled,
        )
        if isinstance(found.chatable, wire.SiteCategory):
            return channel.model_copy(update={"category": found.chatable.to_category()})
        others = [User(**dict(one)) for one in found.chatable.users if one.id not in (None, user.id)]
        return channel.model_copy(
            update={"direct": True, "participants": Participants(users=(user, *others))}
        )

    def chat_message(
        self, user: User, channel_id: int, message_id: int, thread_id: int | None = None
    ) -> ChatMessage | None:
        around = self._listing(user, channel_id, thread_id, target_message_id=message_id)
        return next((message for message in _said(channel_id, around) if message.id == message_id), None)

    def chat_history(
        self, user: User, channel_id: int, limit: int, up_to: int | None = None, thread_id: int | None = None
    ) -> list[ChatMessage]:
        return list(islice(self._newest_first(user, channel_id, up_to, thread_id), limit))[::-1]

    def create_chat_message(
        self,
        user: User,
        channel_id: int,
        message: str,
        thread_id: int | None = None,
        in_reply_to_id: int | None = None,
    ) -> ChatMessage:
        fields: dict[str, Any] = {
            "message": message,
            "thread_id": thread_id,
            "in_reply_to_id": in_reply_to_id,
        }
        self._own_writes.note(user.username, message)
        send = partial(self._client.write, user, "POST", f"/chat/{channel_id}.json", fields)
        if (user.username, channel_id) in self._not_joined:
            self._join(user, channel_id)
        try:
            answer = send()
        except ForumDeniedError:
            self._join(user, channel_id)
            answer = send()
        return ChatMessage(
            id=parsed(wire.MessageSent, answer).message_id,
            channel_id=channel_id,
            user_id=user.id,
            username=user.username,
            created_at=now(),
            **fields,
        )

    def _join(self, user: User, channel_id: int) -> None:
        self._client.write(user, "POST", f"{CHANNELS}/{channel_id}/memberships/me", {})
        self._not_joined.discard((user.username, channel_id))

    def _channel_named(self, user: User, name: str) -> wire.ChatChannel | None:
        by_slug = None
        for offset in range(0, MAX_CHANNELS, CHANNELS_PER_PAGE):
            page = self._client.get(
                wire.ChannelList, user, CHANNELS, filter=name, limit=CHANNELS_PER_PAGE, offset=offset
            )
            channels = page.channels if page else []
            if by_name := next((one for one in channels if one.title.lower() == name), None):
                return by_name
            by_slug = by_slug or next((one for one in channels if one.slug == name), None)
            if len(channels) < CHANNELS_PER_PAGE:
                break
        return by_slug

    def _newest_first(
        self, user: User, channel_id: int, up_to: int | None, thread_id: int | None
    ) -> Iterator[ChatMessage]:
        listing = partial(self._listing, user, channel_id, thread_id)
        # Unasked, a thread's listing starts where the user last read.
        page = listing(**({"fetch_from_last_message": "true", "direction": "past"} if thread_id else {}))
        if up_to is not None and page.has_older and all(one.id > up_to for one in page.messages):
            page = listing(target_message_id=up_to)
        while page.messages:
            yield from (one for one in reversed(_said(channel_id, page)) if up_to is None or one.id <= up_to)
            if page.has_older is False:
                return
            oldest = min(one.id for one in page.messages)
            up_to = oldest - 1 if up_to is None else min(up_to, oldest - 1)
            page = listing(target_message_id=oldest, direction="past")
            if all(one.id >= oldest for one in page.messages):
                return

    def _listing(
        self, user: User, channel_id: int, thread_id: int | None, **params: object
    ) -> wire.MessageList:
        place = f"{CHANNELS}/{channel_id}" + (f"/threads/{thread_id}" if thread_id else "")
        page = self._client.get(
            wire.MessageList, user, f"{place}/messages", page_size=MESSAGES_PER_PAGE, **params
        )
        return page or wire.MessageList(messages=[])


def _said(channel_id: int, page: wire.MessageList) -> list[ChatMessage]:
    """Oldest first, without what was deleted and what deleted users wrote."""
    return [
        ChatMessage(
            **one.model_dump(include=set(ChatMessage.model_fields)),
            channel_id=channel_id,
            user_id=one.user.id,
            username=one.user.username,
            attachments=tuple(f"[{file.original_filename}]({file.short_url})" for file in one.uploads),
        )
        for one in sorted(page.messages, key=lambda one: one.id)
        if not one.deleted_at and one.user.id is not None
    ]
