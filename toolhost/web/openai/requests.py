"""What an OpenAI client sends. Other fields are the persona's to decide, and are ignored."""

import mimetypes
import re
from typing import Annotated, Literal

from pydantic import BaseModel, Field, ValidationError, ValidatorFunctionWrapHandler, field_validator

from toolhost.context import Context
from toolhost.errors import InvalidError
from toolhost.models.messages import Image, Message
from toolhost.personas.files import MessageWithFiles
from toolhost.uploads.given import EncodedFile, checked_files

_DATA_URL = re.compile(r"data:(image/[\w.+-]+);base64,")
_OUR_ROLES = {"developer": "system", "function": "tool"}
_CONTENT_TAKEN = (
    'must be text, or a list of {"type": "text", "text": ...}, {"type": "image_url", "image_url": '
    '{"url": ...}}, {"type": "file", "file": {"filename": ..., "file_data": ...}} and '
    '{"type": "input_audio", "input_audio": {"format": ..., "data": ...}}'
)


class TextPart(BaseModel):
    type: Literal["text"]
    text: str


class ImageUrl(BaseModel):
    url: str = Field(description="A data: URL.")


class ImagePart(BaseModel):
    type: Literal["image_url"]
    image_url: ImageUrl


class FileData(BaseModel):
    filename: str | None = None
    file_data: str | None = Field(default=None, description="Base64, or a data: URL.")


class FilePart(BaseModel):
    type: Literal["file"]
    file: FileData

    def encoded(self) -> EncodedFile:
        if (data := self.file.file_data) is None:
            raise InvalidError("Send a file's content as file_data. There is no /v1/files to give a file_id.")
        ending = mimetypes.guess_extension(data[:200].removeprefix("data:").partition(";")[0])
        return EncodedFile(filename=self.file.filename or f"file{ending or ''}", base64=data)


class Audio(BaseModel):
    format: str
    data: str = Field(description="Base64.")


class AudioPart(BaseModel):
    """Attached as a file. The model does not hear it."""

    type: Literal["input_audio"]
    input_audio: Audio

    def encoded(self) -> EncodedFile:
        return EncodedFile(filename=f"audio.{self.input_audio.format}", base64=self.input_audio.data)


Part = Annotated[TextPart | ImagePart | FilePart | AudioPart, Field(discriminator="type")]


class ChatMessage(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: str | list[Part] | None = None

    @field_validator("content", mode="wrap")
    @classmethod
    def _say_what_is_taken(cls, given: object, check: ValidatorFunctionWrapHandler) -> object:
        """Pydantic would list how each member of the union failed."""
        try:
            return check(given)
        except ValidationError:
            raise ValueError(_CONTENT_TAKEN) from None

    def as_ours(self, max_file_bytes: int) -> Message:
        role = _OUR_ROLES.get(self.role, self.role)
        if not isinstance(self.content, list):
            return Message.model_validate({"role": role, "content": self.content or ""})
        content = [_part(part) for part in self.content if isinstance(part, TextPart | ImagePart)]
        encoded = [part.encoded() for part in self.content if isinstance(part, FilePart | AudioPart)]
        files = checked_files(encoded, max_file_bytes)
        return MessageWithFiles.model_validate({"role": role, "content": content, "files": files})


class StreamOptions(BaseModel):
    include_usage: bool | None = None


class ChatRequest(BaseModel):
    model: str = Field(description="A persona's name.")
    messages: list[ChatMessage] = Field(min_length=1)
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    n: Literal[1] | None = None
    context: Context = Field(default=Context(), description="Not OpenAI's: what tools see as `context`.")

    def history_and_question(self, max_file_bytes: int) -> tuple[list[Message], Message]:
        """Some clients put a system message last."""
        messages = [message.as_ours(max_file_bytes) for message in self.messages]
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
