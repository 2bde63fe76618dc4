"""The parts of Discourse's replies that we use."""

from typing import Any

from pydantic import AliasPath, Field, JsonValue

from toolhost.forum.values import Category, ListedTopic, Time, User, Value

JsonObject = dict[str, Any]

# A site names these in its own language. Their ids are the same everywhere.
AUTOMATIC_GROUPS = {1: "admins", 2: "moderators", 3: "staff"} | {
    10 + level: f"trust_level_{level}" for level in range(5)
}


class Named(Value):
    name: str


class Failure(Value):
    errors: tuple[str, ...] | dict[str, JsonValue] = ()
    error_type: str | None = None
    message: str | None = None
    failed: str | None = None


class SiteCategory(Value):
    id: int
    name: str
    slug: str
    parent_category_id: int | None = None
    read_restricted: bool = True
    description_text: str | None = None
    topic_count: int | None = None
    permission: int | None = None
    """Given only to a viewer who may create topics there."""
    subcategory_list: tuple["SiteCategory", ...] = ()

    def to_category(self, parent: "SiteCategory | None" = None) -> Category:
        fields = self.model_dump(include=set(Category.model_fields))
        return Category(**fields, parent_name=parent.name if parent else None)


class CategoryTree(Value):
    categories: list[SiteCategory] = Field(validation_alias=AliasPath("category_list", "categories"))


class Site(Value):
    categories: tuple[SiteCategory, ...] = ()
    top_tags: tuple[Named | str, ...] = ()

    def category(self, category_id: int | None) -> SiteCategory | None:
        return next((one for one in self.categories if one.id == category_id), None)


class CountedTag(Value):
    text: str
    count: int = 0


class TagList(Value):
    tags: tuple[CountedTag, ...] = ()
    groups: tuple["TagList", ...] = Field(default=(), validation_alias=AliasPath("extras", "tag_groups"))
    """Where the site lists tags by group, `tags` has only those of none."""


class CategoryPage(Value):
    category: SiteCategory


class UserPage(Value):
    user: JsonObject


class UsernameVerdict(Value):
    available: bool = False
    errors: tuple[str, ...] = ()


class Rights(Value):
    """What a user's own session says of them."""

    can_create_topic: bool = False
    whisperer: bool | None = None
    trust_level: int | None = None


class Session(Value):
    current_user: Rights


class Group(Named):
    id: int

    @property
    def names(self) -> tuple[str, ...]:
        if self.id in AUTOMATIC_GROUPS:
            return tuple(dict.fromkeys((AUTOMATIC_GROUPS[self.id], self.name)))
        # In another language the English names are free, and must not stand for the real groups.
        return () if self.name.lower() in AUTOMATIC_GROUPS.values() else (self.name,)


class Account(Value):
    id: int
    username: str
    name: str | None = None
    admin: bool = False
    moderator: bool = False
    staged: bool = False
    groups: tuple[Group, ...] = ()

    def to_user(self) -> User:
        names = tuple(name for group in self.groups for name in group.names)
        return User(**self.model_dump(exclude={"groups"}), groups=names)


class ChatUser(Value):
    id: int | None = None
    """None in the placeholder for a deleted user."""
    username: str
    name: str | None = None


class TopicEntry(ListedTopic):
    category_id: int | None = None
    tags: list[Named | str] | None = None
    """Objects since 2026, names before."""
    views: int | None = None
    like_count: int | None = None
    visibility_reason_id: int | None = None
    deleted_at: Time | None = None

    @property
    def tag_names(self) -> tuple[str, ...]:
        return tuple(tag if isinstance(tag, str) else tag.name for tag in self.tags or ())


class InTopic(Value):
    topic_id: int


class PostsPage(Value):
    posts: list[JsonObject] = Field(default=[], validation_alias=AliasPath("post_stream", "posts"))


class TopicPage(TopicEntry, PostsPage):
    stream: list[int] = Field(default=[], validation_alias=AliasPath("post_stream", "stream"))
    allowed_users: list[Account] = Field(default=[], validation_alias=AliasPath("details", "allowed_users"))
    allowed_groups: list[Named] = Field(default=[], validation_alias=AliasPath("details", "allowed_groups"))
    can_create_post: bool = Field(default=False, validation_alias=AliasPath("details", "can_create_post"))


class TopicList(Value):
    topics: list[TopicEntry] = Field(default=[], validation_alias=AliasPath("topic_list", "topics"))
    more: str | None = Field(default=None, validation_alias=AliasPath("topic_list", "more_topics_url"))


class FoundPost(Value):
    id: int
    topic_id: int
    post_number: int
    username: str | None = None
    created_at: Time
    like_count: int = 0
    blurb: str = ""


class SearchPage(Value):
    posts: tuple[FoundPost, ...] = ()
    topics: tuple[TopicEntry, ...] = ()
    error: str | None = Field(default=None, validation_alias=AliasPath("grouped_search_result", "error"))
    more: bool | None = Field(
        default=None, validation_alias=AliasPath("grouped_search_result", "more_full_page_results")
    )


class DirectChat(Value):
    users: list[ChatUser]
    """Without the viewer."""


class ChatChannel(Value):
    id: int
    title: str
    slug: str | None = None
    chatable: SiteCategory | DirectChat
    status: str = "open"
    threading_enabled: bool = False
    current_user_membership: JsonObject | None = None
    can_join: bool = Field(default=True, validation_alias=AliasPath("meta", "can_join_chat_channel"))


class ChannelPage(Value):
    channel: ChatChannel


class ChannelList(Value):
    channels: list[ChatChannel]


class Attachment(Value):
    short_url: str
    original_filename: str = ""


class Message(Value):
    id: int
    message: str = ""
    user: ChatUser
    thread_id: int | None = None
    uploads: tuple[Attachment, ...] = ()
    in_reply_to_id: int | None = Field(default=None, validation_alias=AliasPath("in_reply_to", "id"))
    created_at: Time
    deleted_at: Time | None = None


class MessageList(Value):
    messages: list[Message]
    has_older: bool | None = Field(default=None, validation_alias=AliasPath("meta", "can_load_more_past"))


class MessageSent(Value):
    message_id: int


class WebHook(Value):
    payload_url: str
    active: bool
    wildcard_web_hook: bool = False
    web_hook_event_types: tuple[Named, ...] = ()
    last_delivery_status: int | None = None

    def sends(self, event: str) -> bool:
        return self.wildcard_web_hook or Named(name=event) in self.web_hook_event_types


class WebHooks(Value):
    web_hooks: list[WebHook]


class SentUpload(Value):
    url: str
    short_url: str
