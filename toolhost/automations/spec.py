"""An automation, and what came of it."""

from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, JsonValue, model_validator

from toolhost.automations.events import EventTrigger
from toolhost.automations.schedule import Cron, TimeZone
from toolhost.personas.spec import Name
from toolhost.tools.run_log import RunOutcome
from toolhost.tools.types.model import Declaration, Identifier

Trigger = Literal["schedule", EventTrigger]
ReplyKind = Literal["whisper", "post", "none"]
FiringState = Literal["queued", "running", "skipped", "interrupted", RunOutcome]


class AutomationSpec(Declaration):
    name: Name
    tool_name: Identifier | None = None
    persona: Name | None = Field(default=None, description="In place of a tool: it is handed the post.")
    reply: ReplyKind | None = Field(
        default=None,
        description="What becomes of a persona's answer. By default a whisper, and in chat none.",
    )
    params: dict[str, JsonValue] = Field(default={}, description="The tool's arguments, the same each time.")
    trigger: Trigger
    cron: Cron | None = Field(default=None, description="For a schedule: five fields, such as `0 9 * * 1-5`.")
    time_zone: TimeZone = "UTC"
    categories: Annotated[tuple[Name, ...], Field(max_length=50)] = Field(
        default=(), description="Names or slugs. An event elsewhere is ignored. None means all."
    )
    enabled: bool = True

    @model_validator(mode="before")
    @classmethod
    def _choose_reply(cls, given: object) -> object:
        if not (isinstance(given, dict) and given.get("persona") and given.get("reply") is None):
            return given
        return {**given, "reply": "none" if given.get("trigger") == "chat_message_created" else "whisper"}

    @model_validator(mode="after")
    def _check_action(self) -> Self:
        if (self.tool_name is None) == (self.persona is None):
            raise ValueError("give either a tool_name or a persona")
        if self.tool_name and self.reply:
            raise ValueError("only a persona takes a reply")
        if self.persona and (self.params or self.trigger == "schedule"):
            raise ValueError("a persona is handed a post or a message, so it takes no params and no schedule")
        if self.reply == "whisper" and self.trigger == "chat_message_created":
            raise ValueError("chat has no whispers")
        return self

    @model_validator(mode="after")
    def _check_trigger(self) -> Self:
        if (self.trigger == "schedule") != (self.cron is not None):
            raise ValueError("a schedule needs a cron expression, and no other trigger takes one")
        if self.categories and self.trigger in ("schedule", "private_message_created"):
            raise ValueError(f"the trigger {self.trigger} has no categories")
        return self


class Firing(BaseModel):
    """One occasion on which an automation was set off."""

    model_config = ConfigDict(from_attributes=True)

    id: int
    cause: str
    state: FiringState
    message: str | None = Field(description="Why it failed or was skipped.")
    run_id: str | None
    conversation_id: str | None = Field(default=None, description="If a persona was asked.")
    created_at: datetime


class Automation(BaseModel):
    id: int
    spec: AutomationSpec
    next_run_at: datetime | None
    stopped: str | None = Field(description="Why events do not set it off, even if it is enabled.")
    last_firing: Firing | None
