from collections.abc import Callable
from typing import Annotated, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, JsonValue

RecordId = Annotated[int, Field(ge=-(2**31), lt=2**31)]


class Attachment(BaseModel):
    """A file that came with a message."""

    model_config = ConfigDict(frozen=True, from_attributes=True)

    id: int
    filename: str
    content_type: str = Field(description="Judged by the ending of its name.")
    size: int = Field(description="In bytes.")


class AttachedFile(NamedTuple):
    """An attachment in the hands of someone who may read it."""

    attachment: Attachment
    read: Callable[[], bytes]


class Context(BaseModel):
    """Who asks, and where: the script's `context`. The keys are Discourse's; others pass through."""

    model_config = ConfigDict(frozen=True, extra="allow")

    username: str | None = None
    user_id: RecordId | None = None
    participants: str | list[str] | None = None
    post_id: RecordId | None = None
    topic_id: RecordId | None = None
    private_message: bool | None = None
    message_id: RecordId | None = None
    channel_id: RecordId | None = None
    thread_id: RecordId | None = None
    context_post_ids: list[RecordId] | None = None
    conversation_id: str | None = None
    # Not one of Discourse's keys, so a script sees it only where it is set.
    as_visitor: bool = Field(
        default=False,
        exclude_if=lambda is_set: not is_set,
        description="Where no user is named, be a visitor to the forum, who can only read, and not the bot.",
    )

    messages: list[dict[str, JsonValue]] = []
    site_url: str | None = None
    site_title: str | None = None
    site_description: str | None = None
    feature_name: str = "bot"
    feature_context: dict[str, JsonValue] = {}
    custom_instructions: str | None = None
    chosen_tools: list[str] | None = None
    skip_show_thinking: bool | None = None
    skip_tool_details: bool | None = None
    resource_url: str | None = None
    inferred_concepts: list[str] = []
    user_language: str | None = None
    temporal_context: str | None = None
    top_categories: JsonValue = None
    bypass_response_format: bool = False

    @property
    def is_visitor(self) -> bool:
        """Someone with no account on the forum, who must not have the bot's rights."""
        return self.as_visitor and not self.username and self.user_id is None

    def identifying_keys(self) -> list[str]:
        """The keys set here that name a user or a place, which a tool takes on trust."""
        return [key for key in _IDENTIFYING_KEYS if getattr(self, key) is not None]


_IDENTIFYING_KEYS = (
    "username",
    "user_id",
    "participants",
    "post_id",
    "topic_id",
    "private_message",
    "message_id",
    "channel_id",
    "thread_id",
    "context_post_ids",
    "conversation_id",
    "site_url",
)
