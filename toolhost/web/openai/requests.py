"""What an OpenAI client sends. Other fields are the persona's to decide, and are ignored."""

import re
from typing import Annotated, Literal

from pydantic import BaseModel, Field, ValidationError, ValidatorFunctionWrapHandler, field_validator

from toolhost.context import Context
from toolhost.errors import InvalidError
from toolhost.models.messages import Image, Message

_DATA_URL = re.compile(r"data:(image/[\w.+-]+);base64,")
_OUR_ROLES = {"developer": "system", "function": "tool"}
_CONTENT_TAKEN = (
    'must be text, or a list of {"type": "text", "text": ...} and '
    '{"type": "image_url", "image_url": {"url": ...}}. Files and audio are not taken'
)


class TextPart(BaseModel):
    type: Literal["text"]
    text: str


class ImageUrl(BaseModel):
    url: str = Field(description="A data: URL.")


class ImagePart(BaseModel):
    type: Literal["image_url"]
    image_url: ImageUrl


class ChatMessage(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: str | list[Annotated[TextPart | ImagePart, Field(discriminator="type")]] | None = None

    @field_validator("content", mode="wrap")
    @classmethod
    def _say_what_is_taken(cls, given: object, check: ValidatorFunctionWrapHandler) -> object:
        """Pydantic would list how each member of the union failed."""
        try:
            return check(given)
        except ValidationError:
            raise ValueError(_CONTENT_TAKEN) from None

    def as_ours(self) -> Message:
        content = [*map(_part, self.content)] if isinstance(self.content, list) else self.content or ""
        return Message.model_validate({"role": _OUR_ROLES.get(self.role, self.role), "content": content})


class StreamOptions(BaseModel):
    include_usage: bool | None = None


class ChatRequest(BaseModel):
    model: str = Field(description="A persona's name.")
    messages: list[ChatMessage] = Field(min_length=1)
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    n: Literal[1] | None = None
    context: Context = Field(default=Context(), description="Not OpenAI's: what tools see as `context`.")

    def history_and_question(self) -> tuple[list[Message], Message]:
        """Some clients put a system message last."""
        messages = [message.as_ours() for message in self.messages]
        spoken = [position for position, message in enumerate(messages) if message.role != "system"]
        if not spoken or messages[spoken[-1]].role != "user":
            raise InvalidError(
                "The last message must be the user's. Tools run on this server, not in the client."
            )
        question = messages.pop(spoken[-1])
        return messages, question


def _part(part: TextPart | ImagePart) -> str | Image:
    if isinstance(part, TextPart):
        return part.text
    if (header := _DATA_URL.match(part.image_url.url)) is None:
        raise InvalidError("An image must be sent as a data: URL in base64. Other URLs are not fetched.")
    return Image(media_type=header[1], base64=part.image_url.url[header.end() :])
