"""What a turn yields. It begins with `started` and ends with `done` or `error`."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from toolhost.errors import ModelError
from toolhost.models.messages import TokenUse
from toolhost.personas.transcript import ToolUse, TurnStatus
from toolhost.tools.run import Run


class Reply(BaseModel):
    """A whole turn so far, also where it went on after an approval."""

    conversation_id: str
    status: TurnStatus
    text: str
    tool_executions: list[Run]
    tool_uses: list[ToolUse] = Field(description="Every call, also those that did not run.")
    usage: TokenUse
    truncated: bool = Field(description="The model ran out of tokens.")

    @property
    def approvals(self) -> list[ToolUse]:
        return [use for use in self.tool_uses if use.state == "waiting"]


class Started(BaseModel):
    type: Literal["started"] = "started"
    conversation_id: str
    thinking_message: str


class Text(BaseModel):
    type: Literal["text"] = "text"
    text: str


class ToolStarted(BaseModel):
    type: Literal["tool_started"] = "tool_started"
    use: ToolUse
    loading_message: str


class Preview(BaseModel):
    """From `chain.streamCustomRaw`. Each replaces the one before; the final text also comes as `text`."""

    type: Literal["preview"] = "preview"
    use_id: int
    text: str


class ToolFinished(BaseModel):
    """A call that was refused finishes without having started, and has no run."""

    type: Literal["tool_finished"] = "tool_finished"
    use: ToolUse
    run: Run | None


class ApprovalNeeded(BaseModel):
    type: Literal["approval_needed"] = "approval_needed"
    use: ToolUse


class Done(BaseModel):
    type: Literal["done"] = "done"
    reply: Reply


class Failed(BaseModel):
    type: Literal["error"] = "error"
    code: str
    message: str
    reply: Reply


Event = Annotated[
    Started | Text | ToolStarted | Preview | ToolFinished | ApprovalNeeded | Done | Failed,
    Field(discriminator="type"),
]


class TurnError(ModelError):
    """A turn that could not be finished. `reply` holds what was said and done until then."""

    def __init__(self, failure: Failed) -> None:
        super().__init__(failure.message)
        self.code, self.reply = failure.code, failure.reply
