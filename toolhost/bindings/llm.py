"""`llm`: the calling persona's model, else the default one."""

import base64
import re
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, JsonValue

from toolhost.bindings.function import Effect, host_function
from toolhost.bindings.scope import RunScope
from toolhost.errors import InvalidError, LimitError, NotFoundError
from toolhost.models.messages import Image, Message, Prompt, ToolCall, argument_text, new_call_id, parse_json
from toolhost.models.tokens import truncate_tokens
from toolhost.validation import invalid_input

MAX_IMAGES = 100
_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL)
_UNUSUAL_ENDINGS = {
    "length": "the answer was cut off at the model's output limit",
    "content_filter": "the provider's content filter stopped the answer",
    "refusal": "the model refused to answer",
    "empty": "the model gave an empty answer",
    "cancelled": "the request was cancelled",
}


class UploadPart(BaseModel):
    upload_id: int | str


class ScriptMessage(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    type: Literal["system", "user", "model", "tool", "tool_call"]
    content: str | list[str | UploadPart]
    id: str | None = None
    name: str | None = None


class ScriptPrompt(BaseModel):
    messages: list[ScriptMessage]


class GenerateOptions(BaseModel):
    model_config = ConfigDict(extra="allow")

    temperature: float | None = Field(default=None, ge=0, le=2)
    top_p: float | None = Field(default=None, ge=0, le=1)
    max_tokens: int | None = Field(default=None, ge=1)
    stop_sequences: Annotated[
        list[str] | None, BeforeValidator(lambda v: [v] if isinstance(v, str) else v)
    ] = None
    response_format: JsonValue = None
    wants_json: bool | None = Field(default=None, alias="json")


class _Tokenizer:
    """Spares a script that truncates in a loop a query for each call."""

    _model_id: str | None = None

    def of(self, scope: RunScope) -> str:
        if self._model_id is None:
            model = scope.services.models.find(scope.turn.model)
            self._model_id = model.model_id if model else ""
        return self._model_id


@host_function("llm.truncate", Effect.LOCAL)
def truncate(scope: RunScope, text: str | None, length: Annotated[float, Field(allow_inf_nan=False)]) -> str:
    model = scope.state(_Tokenizer).of(scope)
    return truncate_tokens(text or "", int(length), model)


@host_function("llm.generate", Effect.READ)
def generate(scope: RunScope, prompt: JsonValue, options: GenerateOptions | None = None) -> JsonValue:
    options = options or GenerateOptions()
    for name in options.model_extra or ():
        scope.log("warn", f"llm.generate: the option `{name}` is unknown and was ignored.")
    if not isinstance(options.response_format, dict | None):
        raise InvalidError("response_format must be a hash")
    request = Prompt(
        _messages(scope, scope.masker.mask(prompt)),
        temperature=options.temperature,
        top_p=options.top_p,
        max_tokens=options.max_tokens,
        stop_sequences=scope.masker.mask(options.stop_sequences or ()),
        response_format={"type": "json_object"}
        if options.wants_json
        else scope.masker.mask(options.response_format),
        cache=False,
    )
    text = _answer(scope, request)
    return _parsed(text) if options.wants_json else text


def spend_model_call(scope: RunScope) -> None:
    limit = scope.limits.model_calls
    scope.spend_one("model_calls", limit, LimitError(f"Tool made too many model calls (at most {limit})"))


def _answer(scope: RunScope, prompt: Prompt) -> str:
    models = scope.services.models
    model = models.get(scope.turn.model)
    spend_model_call(scope)
    completion = models.complete(model, prompt, seconds=scope.seconds_left(), meter=scope.meter)
    if completion.finish != "stop" and not (completion.truncated and prompt.max_tokens):
        scope.log("warn", f"llm.generate: {_UNUSUAL_ENDINGS[completion.finish]}.")
    return completion.message.text


def _parsed(text: str) -> JsonValue:
    fenced = _FENCED.fullmatch(text.strip())
    try:
        return parse_json(fenced[1] if fenced else text)
    except ValueError:
        return text


def _messages(scope: RunScope, prompt: object) -> list[Message]:
    if isinstance(prompt, str):
        return [Message(role="user", content=prompt)]
    if not isinstance(prompt, dict):
        raise InvalidError("Prompt must be a string or a hash")
    if not prompt.get("messages"):
        raise InvalidError("Prompt must have messages")
    with invalid_input("llm.generate: prompt"):
        given = ScriptPrompt.model_validate(prompt).messages
    messages: list[Message] = []
    for entry in given:
        message = Message(role="user", content=_content(scope, entry.content))
        if entry.type == "tool_call":
            messages.append(_tool_call(entry, message.text))
        elif entry.type == "tool" and messages and messages[-1].tool_calls:
            messages.append(
                Message(role="tool", content=message.text, tool_call_id=messages[-1].tool_calls[0].id)
            )
        elif entry.type in ("system", "model"):
            messages.append(
                Message(role="system" if entry.type == "system" else "assistant", content=message.text)
            )
        else:
            # Providers refuse a result that follows no call, so such a one goes as the user's words.
            messages.append(message)
    return messages


def _content(scope: RunScope, content: str | list[str | UploadPart]) -> str | list[str | Image]:
    if isinstance(content, str):
        return content
    return [part if isinstance(part, str) else _image(scope, part.upload_id) for part in content]


def _image(scope: RunScope, upload_id: int | str) -> Image:
    from toolhost.bindings.upload import readable_image
    from toolhost.uploads.images import MODEL_PIXELS

    refusal = LimitError(f"A run may send at most {MAX_IMAGES} images to a model.")
    scope.spend_one("model_images", MAX_IMAGES, refusal)
    image = readable_image(scope, upload_id, MODEL_PIXELS)
    if image is None:
        raise NotFoundError(f"llm.generate: the upload {upload_id} is not an image that this tool may read.")
    return Image(media_type=image.media_type, base64=base64.b64encode(image.data).decode())


def _tool_call(entry: ScriptMessage, content: str) -> Message:
    """Discourse writes a call's content as the JSON of `{arguments}`."""
    written = _parsed(content)
    fields = written if isinstance(written, dict) else {}
    name, arguments = entry.name or str(fields.get("name", "tool")), fields.get("arguments", fields)
    call = ToolCall(id=entry.id or new_call_id(), name=name, arguments=argument_text(arguments))
    return Message(role="assistant", tool_calls=[call])
