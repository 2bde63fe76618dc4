"""What a Discourse webhook says has happened."""

from collections.abc import Collection
from dataclasses import dataclass
from hashlib import sha256
from typing import Literal

from pydantic import AliasPath, BaseModel, Field

from toolhost.context import Context, RecordId
from toolhost.forum.own_writes import comparable
from toolhost.forum.values import REGULAR_POST, WHISPER, User, Value
from toolhost.validation import invalid_input

EventTrigger = Literal[
    "topic_created", "post_created", "post_edited", "private_message_created", "chat_message_created"
]


class ForumEvent(BaseModel):
    """A post or a chat message. A job keeps it, but for the text."""

    name: Literal["post_created", "post_edited", "chat_message_created"]
    key: str
    """The same for each delivery. Discourse's own event id changes with a retry."""
    user_id: int
    username: str
    text: str = Field(default="", exclude=True)
    private: bool
    """In a private message or a direct chat."""
    whisper: bool = False
    opens_topic: bool = False
    category_id: int | None
    place: Context
    author: User | None = None
    """As far as the payload tells, which is without the site's own groups."""
    message_key: str | None = None
    """Names the private message that a post is in."""
    others: frozenset[str] | None = Field(default=None, exclude=True)
    """Who else is in a direct chat, in lower case. Of the site's own bots, only our accounts."""
    mentions_bot: bool = True
    mentioned: tuple[str, ...] = ()
    """Those of our accounts that the text speaks to, in its order and in lower case."""
    speakers: tuple[str, ...] = ()
    """The accounts that may have to answer, the likeliest first."""

    @property
    def path(self) -> str:
        """Below the forum's base URL."""
        place = self.place
        if place.post_id is not None:
            return f"/p/{place.post_id}"
        thread = f"/t/{place.thread_id}" if place.thread_id else ""
        return f"/chat/c/-/{place.channel_id}{thread}/{place.message_id}"

    @property
    def subject(self) -> str:
        place = self.place
        return f"chat message {place.message_id}" if place.post_id is None else f"post {place.post_id}"

    @property
    def triggers(self) -> tuple[EventTrigger, ...]:
        """Nothing private sets off an automation that was meant for the open forum."""
        if self.whisper:
            return ()
        if self.private:
            return ("private_message_created",) if self.name == "post_created" else ()
        return (self.name, "topic_created") if self.opens_topic else (self.name,)


@dataclass(frozen=True)
class OtherEvent:
    """One that nothing here acts on."""

    name: str
    why: str
    message_key: str | None = None


class _Post(Value):
    id: RecordId
    topic_id: RecordId
    post_number: int
    post_type: int = REGULAR_POST
    user_id: int | None
    username: str | None
    name: str | None = None
    admin: bool | None = None
    moderator: bool | None = None
    trust_level: int | None = Field(default=None, le=4)
    raw: str
    category_id: int | None = None
    topic_archetype: str


class _PostPayload(Value):
    post: _Post


class _ChatUser(Value):
    id: int | None = None
    """None in the placeholder for a deleted user."""
    username: str
    name: str | None = None
    admin: bool | None = None
    moderator: bool | None = None


class _ChatMessage(Value):
    id: RecordId = Field(validation_alias=AliasPath("message", "id"))
    text: str = Field(validation_alias=AliasPath("message", "message"))
    user: _ChatUser = Field(validation_alias=AliasPath("message", "user"))
    thread_id: RecordId | None = Field(default=None, validation_alias=AliasPath("message", "thread_id"))
    others: list[_ChatUser] | None = Field(
        default=None, validation_alias=AliasPath("channel", "chatable", "users")
    )
    channel_id: RecordId = Field(validation_alias=AliasPath("channel", "id"))
    chatable_type: str = Field(validation_alias=AliasPath("channel", "chatable_type"))
    chatable_id: int | None = Field(default=None, validation_alias=AliasPath("channel", "chatable_id"))


class _ChatPayload(Value):
    chat_message: _ChatMessage


def read_event(
    name: str, body: bytes, site_url: str, accounts: Collection[str] = ()
) -> ForumEvent | OtherEvent:
    """`accounts` are ours, in lower case. One that Discourse made for an agent has an id below 0."""
    # Another site has other posts under the same ids.
    site = _fingerprint(site_url)
    with invalid_input("The webhook's payload"):
        if name in ("post_created", "post_edited"):
            return _post_event(_PostPayload.model_validate_json(body).post, name == "post_edited", site)
        if name == "chat_message_created":
            return _chat_event(_ChatPayload.model_validate_json(body).chat_message, site, accounts)
    why = "The webhook works." if name == "ping" else "toolhost does not use this kind of event."
    return OtherEvent(name, why)


def _post_event(post: _Post, edited: bool, site: str) -> ForumEvent | OtherEvent:
    name: Literal["post_created", "post_edited"] = "post_edited" if edited else "post_created"
    private = post.topic_archetype == "private_message"
    message_key = f"topic-{post.topic_id}-{site}" if private else None
    if post.post_type not in (REGULAR_POST, WHISPER):
        return OtherEvent(name, "It is a notice, such as that of an invitation.", message_key)
    if post.user_id is None or post.username is None:
        return OtherEvent(name, "Its author was deleted.")
    # By its text: a quick edit gets no new version, and moving or tagging a topic is reported as an edit.
    edit = f"-{_fingerprint(comparable(post.raw))}" if edited else ""
    return ForumEvent(
        name=name,
        key=f"post-{post.id}-{site}{edit}",
        user_id=post.user_id,
        username=post.username,
        text=post.raw,
        private=private,
        whisper=post.post_type == WHISPER,
        opens_topic=post.post_number == 1 and not edited,
        category_id=post.category_id,
        place=Context(post_id=post.id, topic_id=post.topic_id, private_message=private),
        author=_author(post, post.user_id, post.username, post.trust_level),
        message_key=message_key,
    )


def _chat_event(message: _ChatMessage, site: str, accounts: Collection[str]) -> ForumEvent | OtherEvent:
    user, private = message.user, message.chatable_type != "Category"
    if user.id is None:
        return OtherEvent("chat_message_created", "Its author was deleted.")
    # The system and the site's own bots, with ids below 1, do not make it a group.
    names = {one.username.lower(): one.id or 0 for one in message.others or () if one.id != user.id}
    people = (name for name, number in names.items() if number > 0 or name in accounts)
    return ForumEvent(
        name="chat_message_created",
        key=f"chat-{message.id}-{site}",
        user_id=user.id,
        username=user.username,
        text=message.text,
        private=private,
        category_id=None if private else message.chatable_id,
        place=Context(message_id=message.id, channel_id=message.channel_id, thread_id=message.thread_id),
        author=_author(user, user.id, user.username, None),
        others=None if message.others is None else frozenset(people),
    )


def _author(facts: _Post | _ChatUser, user_id: int, username: str, trust_level: int | None) -> User | None:
    if facts.admin is None or facts.moderator is None:
        return None
    return User(
        id=user_id,
        username=username,
        name=facts.name,
        admin=facts.admin,
        moderator=facts.moderator,
        groups=tuple(f"trust_level_{level}" for level in range((trust_level or 0) + 1)),
    )


def _fingerprint(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:12]
