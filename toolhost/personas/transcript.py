"""A stored conversation, as callers see it."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic.json_schema import SkipJsonSchema

from toolhost.accounts.caller import Caller
from toolhost.context import Attachment
from toolhost.errors import NotFoundError
from toolhost.models.messages import Finish, Message
from toolhost.tools.signature import Approver

ChatSource = Literal["python", "cli", "panel", "chat", "rest", "openai", "forum", "script"]
TurnStatus = Literal["running", "needs_approval", "done", "error", "interrupted"]
UseState = Literal[
    "pending", "waiting", "approved", "running", "ok", "returned_error", "error", "declined", "withdrawn"
]
Rating = Literal["good", "bad"]

_NOTICES = {
    "length": "The model ran out of tokens before it had finished.",
    "content_filter": "The provider's content filter stopped the answer.",
    "refusal": "The model refused to answer.",
    "empty": "The model ended without an answer.",
    "interrupted": "The answer was stopped before it was finished.",
}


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
    approver: Approver = Field(default="admin", description="Who decides, if the call needs approval.")
    approval_reason: str | None = Field(
        default=None, description="Why it needs approval, if only some calls of its tool do."
    )
    decided_by: str | None
    result: str | None = Field(description="What the model was told.")
    custom_raw: str | None
    run_id: str | None

    def result_message(self) -> Message:
        # To the model, a returned `{error}` is the tool's answer like any other.
        failed = self.state not in ("ok", "returned_error")
        return Message(role="tool", content=self.result or "", tool_call_id=self.call_id, is_error=failed)


class Preface(Stored):
    """What the model is sent before a user's message: each `customContext()`, and the time."""

    text: str
    made_for: str
    """As `context.caller`."""


class Ending(Stored):
    """How a turn ended."""

    status: TurnStatus
    finish_reason: Finish | None = None
    error: str | None = None
    error_code: str | None = None

    @property
    def notice(self) -> str | None:
        """For people to read, if the turn did not end well."""
        return self.error or _NOTICES.get(self.finish_reason or self.status)


class Entry(Stored):
    turn: int = Field(description="0 for history that the caller brought along.")
    message: Message
    author: str | None = Field(
        default=None, description="Of a user's message: the username given, or who chatted."
    )
    attachments: list[Attachment] = []
    tool_uses: list[ToolUse]
    interrupted: bool = Field(description="The model got only this far.")
    created_at: datetime
    # Excluded, because a caller who may chat may not see all that the persona is told.
    preface: SkipJsonSchema[Preface | None] = Field(default=None, exclude=True)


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
    finish_reason: Finish | None
    error: str | None
    error_code: str | None
    created_at: datetime
    updated_at: datetime

    @property
    def ending(self) -> Ending:
        return Ending.model_validate(self)


class Transcript(Conversation):
    entries: list[Entry]
    endings: dict[int, Ending] = Field(
        description="By turn: each that failed, was stopped, or whose answer was cut short."
    )
    ratings: dict[int, Rating] = Field(description="By turn: what was said of its answer on the chat page.")

    def tool_use(self, use_id: int) -> ToolUse:
        for use in (use for entry in self.entries for use in entry.tool_uses if use.id == use_id):
            return use
        raise NotFoundError(f"The conversation has no tool call {use_id}.")

    def is_answered(self, turn: int) -> bool:
        """In full. Any other answer may yet be replaced."""
        has_ended = 0 < turn < self.turn or (turn == self.turn and self.status == "done")
        return has_ended and turn not in self.endings


class ModelRequest(Stored):
    id: int
    turn: int
    model: str
    body: str = Field(description="The JSON text that was sent.")
    answer: Message | None = Field(description="Null if the request failed.")
    input_tokens: int
    output_tokens: int
    created_at: datetime
