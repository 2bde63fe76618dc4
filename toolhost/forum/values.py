"""What both forums answer with. Fields have the names that Discourse's REST API gives them."""

from datetime import UTC, datetime
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, JsonValue, PlainSerializer

REGULAR_POST, WHISPER = 1, 4


def timestamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


Time = Annotated[datetime, PlainSerializer(timestamp, when_used="json")]


class Value(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class User(Value):
    """An account with its rights. Scripts are shown a `Profile` instead."""

    id: int
    username: str
    name: str | None = None
    admin: bool = False
    moderator: bool = False
    staged: bool = False
    groups: tuple[str, ...] = ()

    @property
    def staff(self) -> bool:
        return self.admin or self.moderator


SYSTEM = User(id=-1, username="system", name="system", admin=True, moderator=True)


class Profile(Value):
    """What anyone may know of a user. A field that is not named here never reaches a script."""

    id: int
    username: str
    name: str | None = None
    avatar_template: str | None = None
    title: str | None = None
    admin: bool = False
    moderator: bool = False
    trust_level: int | None = None
    created_at: Time | None = None
    last_posted_at: Time | None = None
    last_seen_at: Time | None = None
    badge_count: int = 0
    primary_group_name: str | None = None
    bio_raw: str | None = None
    bio_cooked: str | None = None
    location: str | None = None
    website: str | None = None
    user_fields: dict[str, JsonValue] = {}


class Category(Value):
    id: int
    name: str
    slug: str
    parent_name: str | None = None
    read_restricted: bool = False

    @property
    def full_name(self) -> str:
        return f"{self.parent_name} > {self.name}" if self.parent_name else self.name


class ListedCategory(Category):
    description: str | None = None
    topic_count: int | None = None


class Tag(Value):
    name: str
    topic_count: int


class Participants(Value):
    """Who is in a private message or a direct chat, bots included."""

    users: tuple[User, ...] = ()
    """On a live site only their ids and names are filled in."""
    groups: tuple[str, ...] = ()


class ListedTopic(Value):
    """A topic as Discourse's lists show it."""

    id: int
    title: str
    fancy_title: str | None = None
    slug: str
    posts_count: int
    reply_count: int = 0
    highest_post_number: int | None = None
    image_url: str | None = None
    created_at: Time
    last_posted_at: Time | None = None
    bumped: bool = True
    bumped_at: Time | None = None
    archetype: str = "regular"
    unseen: bool = False
    pinned: bool = False
    unpinned: JsonValue = None
    visible: bool = True
    closed: bool = False
    archived: bool = False
    bookmarked: bool | None = None
    liked: bool | None = None


class Topic(ListedTopic):
    category: Category | None = None
    participants: Participants = Field(default_factory=Participants)
    tags: tuple[str, ...] = ()
    first_post_id: int | None = None
    views: int | None = None
    like_count: int | None = None
    visibility_reason_id: int | None = None

    @property
    def private_message(self) -> bool:
        return self.archetype == "private_message"

    @property
    def path(self) -> str:
        """Below the forum's base URL."""
        return f"/t/{self.slug}/{self.id}"


class Post(Value):
    """What else a live site says of a post passes through."""

    model_config = ConfigDict(extra="allow")

    id: int
    topic_id: int
    topic_slug: str
    post_number: int
    post_type: int = REGULAR_POST
    reply_to_post_number: int | None = None
    user_id: int | None
    username: str | None
    name: str | None = None
    raw: str = ""
    cooked: str
    created_at: Time
    updated_at: Time
    version: int = 1
    edit_reason: str | None = None
    hidden: bool = False
    deleted_at: Time | None = None
    admin: bool = False
    moderator: bool = False
    staff: bool = False
    trust_level: int | None = None
    topic: Topic

    @property
    def whisper(self) -> bool:
        return self.post_type == WHISPER


class Posted(Value):
    """A post that was just made."""

    id: int
    topic_id: int
    topic_slug: str
    post_number: int
    cooked: str
    tag_refusal: str | None = None
    """Why a live site made the topic without its tags."""


class SearchHit(Value):
    """The best post of one topic."""

    topic: Topic
    post_number: int
    username: str | None
    excerpt: str
    created_at: Time
    like_count: int


class Channel(Value):
    id: int
    title: str
    slug: str | None = None
    direct: bool = False
    writable: bool = True
    """For the user who looked it up."""
    threaded: bool = True
    """False where replies are shown in the channel, although they have a `thread_id`."""
    category: Category | None = None
    participants: Participants = Field(default_factory=Participants)


class ChatMessage(Value):
    id: int
    channel_id: int
    user_id: int
    username: str
    message: str
    thread_id: int | None = None
    in_reply_to_id: int | None = None
    attachments: tuple[str, ...] = ()
    """Each file that a live site holds beside the text, as a link in Markdown."""
    created_at: Time
