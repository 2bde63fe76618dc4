"""A persona as scripts see it."""

from pydantic import BaseModel, JsonValue


class AgentSettings(BaseModel):
    """What a script may change, with the id and the name."""

    id: int
    name: str
    description: str
    enabled: bool
    system_prompt: str
    temperature: float | None
    top_p: float | None
    thinking_effort: str | None


class Agent(AgentSettings):
    tools: list[JsonValue]
    vision_enabled: bool = False
    max_context_posts: None = None
    allow_chat_channel_mentions: bool
    allow_chat_direct_messages: bool
    allow_topic_mentions: bool
    allow_personal_messages: bool
