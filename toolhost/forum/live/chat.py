from collections.abc import Iterator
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

    def channel(self, user: User, id_or_name: int | str) -> Channel | None:
        if isinstance(id_or_name, int):
            page = self._client.get(wire.ChannelPage, user, f"{CHANNELS}/{id_or_name}")
            found = page.channel if page else None
        else:
            found = self._channel_named(user, storable(id_or_name).lower())
        if found is None:
            return None
        category_id = found.chatable_id if found.chatable_type == "Category" else None
        others = [account.to_user() for account in found.users if account.id != user.id]
        return Channel(
            id=found.id,
            title=found.title,
            slug=found.slug,
            direct=found.chatable_type == "DirectMessage",
            category=self._categories.find(user, category_id) if category_id else None,
            # The site leaves the viewer out of a direct chat's users.
            participants=Participants(users=(user, *others) if found.users else ()),
        )

    def chat_message(self, user: User, channel_id: int, message_id: int) -> ChatMessage | None:
        around = self._messages(user, channel_id, None, target_message_id=message_id)
        return next((message for message in around if message.id == message_id), None)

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
        try:
            answer = self._client.write(user, "POST", f"/chat/{channel_id}.json", fields)
        except ForumDeniedError:
            self._client.write(user, "POST", f"{CHANNELS}/{channel_id}/memberships/me", {})
            answer = self._client.write(user, "POST", f"/chat/{channel_id}.json", fields)
        return ChatMessage(
            id=parsed(wire.MessageSent, answer).message_id,
            channel_id=channel_id,
            user_id=user.id,
            username=user.username,
            created_at=now(),
            **fields,
        )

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
        page = self._messages(user, channel_id, thread_id, **({"target_message_id": up_to} if up_to else {}))
        while page := [message for message in page if up_to is None or message.id <= up_to]:
            yield from reversed(page)
            up_to = page[0].id - 1
            page = self._messages(user, channel_id, thread_id, target_message_id=page[0].id, direction="past")

    def _messages(
        self, user: User, channel_id: int, thread_id: int | None, **params: object
    ) -> list[ChatMessage]:
        place = f"{CHANNELS}/{channel_id}" + (f"/threads/{thread_id}" if thread_id else "")
        page = self._client.get(
            wire.MessageList, user, f"{place}/messages", page_size=MESSAGES_PER_PAGE, **params
        )
        return [
            ChatMessage(
                **one.model_dump(include=set(ChatMessage.model_fields)),
                channel_id=channel_id,
                user_id=one.user.id,
                username=one.user.username,
            )
            for one in sorted(page.messages if page else (), key=lambda one: one.id)
            if not one.deleted_at
        ]
