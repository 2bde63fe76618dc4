"""The parts of Discourse's replies that we use."""

from typing import Any

from pydantic import AliasPath, Field, JsonValue

from toolhost.forum.values import ListedTopic, Time, User, Value

JsonObject = dict[str, Any]


class Named(Value):
    name: str


class Failure(Value):
    errors: tuple[str, ...] | dict[str, JsonValue] = ()
    error_type: str | None = None
    message: str | None = None


class SiteCategory(Value):
    id: int
    name: str
    slug: str
    parent_category_id: int | None = None
    read_restricted: bool = True
    subcategory_list: tuple["SiteCategory", ...] = ()


class CategoryTree(Value):
    categories: list[SiteCategory] = Field(validation_alias=AliasPath("category_list", "categories"))


class Site(Value):
    categories: tuple[SiteCategory, ...] = ()
    top_tags: tuple[Named | str, ...] = ()


class CategoryPage(Value):
    category: SiteCategory


class UserPage(Value):
    user: JsonObject


class Account(Value):
    id: int
    username: str
    name: str | None = None
    admin: bool = False
    moderator: bool = False
    staged: bool = False
    groups: tuple[Named, ...] = ()

    def to_user(self) -> User:
        return User(**self.model_dump(exclude={"groups"}), groups=tuple(group.name for group in self.groups))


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


class TopicList(Value):
    topics: list[TopicEntry] = Field(default=[], validation_alias=AliasPath("topic_list", "topics"))
    more: str | None = Field(default=None, validation_alias=AliasPath("topic_list", "more_topics_url"))


class FoundPost(Value):
    id: int
    topic_id: int
    post_number: int
    username: str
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


class ChatChannel(Value):
    id: int
    title: str
    slug: str | None = None
    chatable_type: str | None = None
    chatable_id: int | None = None
    users: list[Account] = Field(default=[], validation_alias=AliasPath("chatable", "users"))


class ChannelPage(Value):
    channel: ChatChannel


class ChannelList(Value):
    channels: list[ChatChannel]


class Message(Value):
    id: int
    message: str = ""
    user: Account
    thread_id: int | None = None
    in_reply_to_id: int | None = Field(default=None, validation_alias=AliasPath("in_reply_to", "id"))
    created_at: Time
    deleted_at: Time | None = None


class MessageList(Value):
    messages: list[Message]


class MessageSent(Value):
    message_id: int


class SentUpload(Value):
    url: str
    short_url: str
