"""What a turn yields. It begins with `started` and ends with `done` or `error`."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field
from pydantic.json_schema import SkipJsonSchema

from toolhost.errors import ModelError
from toolhost.models.messages import Finish, TokenUse
from toolhost.personas.transcript import ToolUse, TurnStatus
from toolhost.tools.run import Run


class Reply(BaseModel):
    """A whole turn so far, also where it went on after an approval."""

    conversation_id: str
    status: TurnStatus
    finish_reason: Finish | None = Field(
        default=None, description="Once the status is `done`: `stop` for a whole answer, else why it is not."
    )
    notice: str | None = Field(default=None, description="For people to read, if the turn did not end well.")
    text: str
    tool_executions: list[Run]
    tool_uses: list[ToolUse] = Field(description="Every call, also those that did not run.")
    usage: TokenUse
    truncated: bool = Field(description="The model ran out of tokens.")
    parsed: SkipJsonSchema[Any] = Field(default=None, exclude=True)
    """In Python, the answer as an instance of the class that was given as `response_format`."""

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


class Reasoning(BaseModel):
    """The next piece of what the model shows of its thinking. API clients are not sent it."""

    type: Literal["reasoning"] = "reasoning"
    reasoning: str


class Stalled(BaseModel):
    """Comes each second once the model has sent nothing for a few."""

    type: Literal["stalled"] = "stalled"
    seconds: int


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


_ForClients = Started | Text | Stalled | ToolStarted | Preview | ToolFinished | ApprovalNeeded | Done | Failed
ClientEvent = Annotated[_ForClients, Field(discriminator="type")]
Event = _ForClients | Reasoning


class TurnError(ModelError):
    """A turn that could not be finished. `reply` holds what was said and done until then."""

    def __init__(self, failure: Failed) -> None:
        super().__init__(failure.message)
        self.code, self.reply = failure.code, failure.reply
