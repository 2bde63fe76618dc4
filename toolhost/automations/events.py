"""What a Discourse webhook says has happened."""

from hashlib import sha256
from typing import Literal

from pydantic import AliasPath, BaseModel, Field

from toolhost.context import Context, RecordId
from toolhost.forum.own_writes import comparable
from toolhost.forum.values import REGULAR_POST, WHISPER, Value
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


class _Post(Value):
    id: RecordId
    topic_id: RecordId
    post_number: int
    post_type: int = REGULAR_POST
    user_id: int | None
    username: str | None
    raw: str
    category_id: int | None = None
    topic_archetype: str


class _PostPayload(Value):
    post: _Post


class _ChatMessage(Value):
    id: RecordId = Field(validation_alias=AliasPath("message", "id"))
    text: str = Field(validation_alias=AliasPath("message", "message"))
    user_id: int = Field(validation_alias=AliasPath("message", "user", "id"))
    username: str = Field(validation_alias=AliasPath("message", "user", "username"))
    channel_id: RecordId = Field(validation_alias=AliasPath("channel", "id"))
    chatable_type: str = Field(validation_alias=AliasPath("channel", "chatable_type"))
    chatable_id: int | None = Field(default=None, validation_alias=AliasPath("channel", "chatable_id"))


class _ChatPayload(Value):
    chat_message: _ChatMessage


def read_event(name: str, body: bytes, site_url: str) -> ForumEvent | None:
    """None for an event that nothing here acts on."""
    # Another site has other posts under the same ids.
    site = _fingerprint(site_url)
    with invalid_input("The webhook's payload"):
        if name in ("post_created", "post_edited"):
            return _post_event(_PostPayload.model_validate_json(body).post, name == "post_edited", site)
        if name == "chat_message_created":
            return _chat_event(_ChatPayload.model_validate_json(body).chat_message, site)
    return None


def _post_event(post: _Post, edited: bool, site: str) -> ForumEvent | None:
    if post.post_type not in (REGULAR_POST, WHISPER) or post.user_id is None or post.username is None:
        return None
    private = post.topic_archetype == "private_message"
    # By its text: a quick edit gets no new version, and moving or tagging a topic is reported as an edit.
    edit = f"-{_fingerprint(comparable(post.raw))}" if edited else ""
    return ForumEvent(
        name="post_edited" if edited else "post_created",
        key=f"post-{post.id}-{site}{edit}",
        user_id=post.user_id,
        username=post.username,
        text=post.raw,
        private=private,
        whisper=post.post_type == WHISPER,
        opens_topic=post.post_number == 1 and not edited,
        category_id=post.category_id,
        place=Context(post_id=post.id, topic_id=post.topic_id, private_message=private),
    )


def _chat_event(message: _ChatMessage, site: str) -> ForumEvent:
    private = message.chatable_type != "Category"
    return ForumEvent(
        name="chat_message_created",
        key=f"chat-{message.id}-{site}",
        user_id=message.user_id,
        username=message.username,
        text=message.text,
        private=private,
        category_id=None if private else message.chatable_id,
        place=Context(message_id=message.id, channel_id=message.channel_id),
    )


def _fingerprint(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:12]
