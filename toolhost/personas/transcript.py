"""A stored conversation, as callers see it."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from toolhost.accounts.caller import Caller
from toolhost.models.messages import Message

ChatSource = Literal["python", "cli", "panel", "rest", "openai", "forum", "script"]
TurnStatus = Literal["running", "needs_approval", "done", "error", "interrupted"]
UseState = Literal["pending", "waiting", "approved", "running", "ok", "error", "declined"]


class Stored(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class ToolUse(Stored):
    """A call that the model made, and what became of it."""

    id: int = Field(description="While the state is `waiting`, approve or decline it by this id.")
    call_id: str
    tool_name: str
    arguments: str = Field(description="JSON text, as the model wrote it.")
    summary: str
    state: UseState
    decided_by: str | None
    result: str | None = Field(description="What the model was told.")
    custom_raw: str | None
    run_id: str | None

    def result_message(self) -> Message:
        return Message(
            role="tool", content=self.result or "", tool_call_id=self.call_id, is_error=self.state != "ok"
        )


class Entry(Stored):
    turn: int = Field(description="0 for history that the caller brought along.")
    message: Message
    tool_uses: list[ToolUse]
    interrupted: bool = Field(description="The model got only this far.")
    created_at: datetime


class Conversation(Stored):
    """The caller, user, place and status are those of its latest turn."""

    id: str
    persona: str
    persona_id: int | None
    source: ChatSource
    owner: str | None
    caller: Caller
    title: str
    username: str | None
    post_id: int | None
    topic_id: int | None
    channel_id: int | None
    turn: int
    status: TurnStatus
    error: str | None
    created_at: datetime
    updated_at: datetime


class Transcript(Conversation):
    entries: list[Entry]


class ModelRequest(Stored):
    id: int
    turn: int
    model: str
    body: str = Field(description="The JSON text that was sent.")
    answer: Message | None = Field(description="Null if the request failed.")
    input_tokens: int
    output_tokens: int
    created_at: datetime
