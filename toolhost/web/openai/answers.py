"""A turn in the shapes that an OpenAI client reads."""

import time
from collections.abc import Iterable, Iterator
from typing import Literal, Self

from pydantic import BaseModel, Field

from toolhost.errors import ConflictError, ModelError
from toolhost.personas.events import Done, Event, Failed, Reasoning, Reply, Started, Text, TurnError
from toolhost.web.endpoints.errors import OpenAIError, OpenAIProblem

FinishReason = Literal["stop", "length", "content_filter"]
END_OF_STREAM = "[DONE]"
_FINISH_REASONS: dict[str | None, FinishReason] = {
    "length": "length",
    "content_filter": "content_filter",
    "refusal": "content_filter",
}
_NOTICE = Field(
    default=None, description="Not OpenAI's: why the answer is not whole.", exclude_if=lambda text: not text
)


class ChatModel(BaseModel):
    id: str = Field(description="The persona's name.")
    object: Literal["model"] = "model"
    created: int = 0
    owned_by: str = "toolhost"
    description: str


class ChatModels(BaseModel):
    object: Literal["list"] = "list"
    data: list[ChatModel]


class ChatUsage(BaseModel):
    """Of all the requests to the model that the turn made."""

    prompt_tokens: int
    completion_tokens: int
    total_tokens: int

    @classmethod
    def of(cls, reply: Reply) -> Self:
        sent, received = reply.usage.input_tokens, reply.usage.output_tokens
        return cls(prompt_tokens=sent, completion_tokens=received, total_tokens=sent + received)


class AssistantMessage(BaseModel):
    role: Literal["assistant"] = "assistant"
    content: str
    refusal: str | None = None


class Choice(BaseModel):
    index: int = 0
    message: AssistantMessage
    finish_reason: FinishReason
    notice: str | None = _NOTICE


class ChatCompletion(BaseModel):
    id: str = Field(description="`chatcmpl-` and the id of the stored conversation.")
    object: Literal["chat.completion"] = "chat.completion"
    created: int
    model: str
    choices: list[Choice]
    usage: ChatUsage


class Delta(BaseModel):
    """Clients join each field across chunks, so the role is in the first only."""

    role: Literal["assistant"] | None = Field(default=None, exclude_if=lambda role: role is None)
    content: str = ""
    refusal: str | None = Field(default=None, exclude_if=lambda refusal: refusal is None)


class ChunkChoice(BaseModel):
    index: int = 0
    delta: Delta
    finish_reason: FinishReason | None = None
    notice: str | None = _NOTICE


class ChatChunk(BaseModel):
    id: str
    object: Literal["chat.completion.chunk"] = "chat.completion.chunk"
    created: int
    model: str
    choices: list[ChunkChoice]
    usage: ChatUsage | None = None


def completion_of(reply: Reply, model: str) -> ChatCompletion:
    if failure := _unanswered(reply):
        raise TurnError(failure)
    message = AssistantMessage(content=reply.text, refusal=_refusal(reply))
    return ChatCompletion(
        id=_completion_id(reply.conversation_id),
        created=int(time.time()),
        model=model,
        choices=[Choice(message=message, finish_reason=_finish_reason(reply), notice=reply.notice)],
        usage=ChatUsage.of(reply),
    )


def chunks_of(events: Iterable[Event], model: str, *, with_usage: bool) -> Iterator[str]:
    completion_id, created = "", int(time.time())

    def chunk(*choices: ChunkChoice, usage: ChatUsage | None = None) -> str:
        whole = ChatChunk(id=completion_id, created=created, model=model, choices=[*choices], usage=usage)
        return whole.model_dump_json()

    for event in events:
        match (isinstance(event, Done) and _unanswered(event.reply)) or event:
            case Started(conversation_id=conversation_id):
                completion_id = _completion_id(conversation_id)
                yield chunk(ChunkChoice(delta=Delta(role="assistant")))
            case Text(text=text):
                yield chunk(ChunkChoice(delta=Delta(content=text)))
            case Done(reply=reply):
                delta = Delta(refusal=_refusal(reply))
                yield chunk(
                    ChunkChoice(delta=delta, finish_reason=_finish_reason(reply), notice=reply.notice)
                )
                if with_usage:
                    yield chunk(usage=ChatUsage.of(reply))
            case Failed(code=code, message=message):
                problem = OpenAIProblem(code=code, message=message, type="server_error")
                yield OpenAIError(error=problem).model_dump_json()
            case Reasoning():
                pass
            case _:
                # Tool activity has no place in this format, but a write shows whether the client is there.
                yield chunk(ChunkChoice(delta=Delta()))
    yield END_OF_STREAM


def _completion_id(conversation_id: str) -> str:
    return f"chatcmpl-{conversation_id}"


def _finish_reason(reply: Reply) -> FinishReason:
    return _FINISH_REASONS.get(reply.finish_reason, "stop")


def _refusal(reply: Reply) -> str | None:
    return (reply.text or reply.notice) if reply.finish_reason == "refusal" else None


def _unanswered(reply: Reply) -> Failed | None:
    """The format has no finish reason for these, and a client would show such an answer as whole."""
    if reply.status == "interrupted":
        return Failed(code=ConflictError.code, message=reply.notice or "", reply=reply)
    if reply.finish_reason == "empty" and not reply.text.strip():
        return Failed(code=ModelError.code, message=reply.notice or "", reply=reply)
    return None
