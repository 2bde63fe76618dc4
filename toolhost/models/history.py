"""Turns our messages into Pydantic AI's, and its responses into ours."""

import base64
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, cast

from pydantic import TypeAdapter
from pydantic_ai.messages import (
    BinaryContent,
    ModelMessage,
    ModelRequest,
    ModelRequestPart,
    ModelResponse,
    ModelResponsePart,
    SystemPromptPart,
    TextPart,
    ThinkingPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)

from toolhost.errors import ArgumentsError
from toolhost.models.messages import Image, Json, Message, ToolCall, argument_text, new_call_id
from toolhost.models.spec import ModelSpec
from toolhost.text import storable, well_formed

_RESPONSE = TypeAdapter(ModelResponse)
_KEPT_FIELDS = {"parts", "model_name", "provider_name", "canonical_system", "provider_details"}


def to_history(messages: Iterable[Message], model: ModelSpec, system: str) -> list[ModelMessage]:
    """`system` is Pydantic AI's name for the provider."""
    history: list[ModelMessage] = []
    names: dict[str | None, str] = {}
    for message in _with_unique_ids(messages):
        if message.role != "assistant":
            add_part(history, _request_part(message, names, model))
        elif message.tool_calls or message.text.strip():
            names = {call.id: _safe_name(call.name) for call in message.tool_calls}
            is_own = message.model == model.name
            if is_own and (asked := message.opaque.get("asked")):
                add_part(history, UserPromptPart(str(asked)))
            _begin_with_the_user(history, model)
            history.append(_response(message, system) if is_own else ModelResponse(_plain_parts(message)))
    _begin_with_the_user(history, model)
    return history


def add_part(history: list[ModelMessage], part: ModelRequestPart | None) -> None:
    if part and history and isinstance(history[-1], ModelRequest):
        history[-1] = ModelRequest([*history[-1].parts, part])
    elif part:
        history.append(ModelRequest([part]))


def _begin_with_the_user(history: list[ModelMessage], model: ModelSpec) -> None:
    has_begun = any(not isinstance(part, SystemPromptPart) for one in history for part in one.parts)
    if not has_begun and (model.served_by in ("anthropic", "gemini") or not history):
        add_part(history, UserPromptPart("Begin."))


def _request_part(
    message: Message, names: dict[str | None, str], model: ModelSpec
) -> ModelRequestPart | None:
    text = well_formed(message.text)
    if message.role == "tool":
        # Only Anthropic has a flag for this. For others, the text would be wrapped in a second error.
        failed = message.is_error and model.served_by == "anthropic"
        name, call_id = names.get(message.tool_call_id, "unnamed"), message.tool_call_id or ""
        return ToolReturnPart(name, text, call_id, outcome="failed" if failed else "success")
    if not any(isinstance(part, Image) for part in message.parts):
        kind = SystemPromptPart if message.role == "system" else UserPromptPart
        return kind(text) if text.strip() else None
    parts = [part for part in message.parts if isinstance(part, Image) or part.strip()]
    return UserPromptPart([well_formed(part) if isinstance(part, str) else _binary(part) for part in parts])


def _binary(image: Image) -> BinaryContent:
    return BinaryContent(base64.b64decode(image.base64), media_type=image.media_type)


def _with_unique_ids(messages: Iterable[Message]) -> Iterator[Message]:
    """A model may number its calls afresh in each answer, which others refuse."""
    used: set[str] = set()
    latest: dict[str | None, str] = {}
    for message in messages:
        for call in message.tool_calls:
            latest[call.id] = f"repeated_{len(used)}" if call.id in used else call.id
            used.add(latest[call.id])
        calls = [call.model_copy(update={"id": latest[call.id]}) for call in message.tool_calls]
        answered = latest.get(message.tool_call_id, message.tool_call_id)
        yield message.model_copy(update={"tool_calls": calls, "tool_call_id": answered})


def _plain_parts(message: Message) -> list[ModelResponsePart]:
    said = [TextPart(well_formed(message.text))] if message.text.strip() else []
    return [*said, *map(_call_part, message.tool_calls)]


def _call_part(call: ToolCall) -> ToolCallPart:
    """Arguments that are not JSON must not get every later request refused. The result quotes them."""
    try:
        arguments = well_formed(call.arguments) if call.parsed_arguments() else "{}"
    except ArgumentsError:
        arguments = "{}"
    return ToolCallPart(_safe_name(call.name), arguments, call.id)


def _safe_name(name: str) -> str:
    """Nor must a name that the model made up."""
    return re.sub(r"[^a-zA-Z0-9_-]", "_", name)[:64] or "unnamed"


def _response(message: Message, system: str) -> ModelResponse:
    """As the model wrote it, with its signatures, unless the message has been changed since."""
    if "response" not in message.opaque:
        return _first_release_response(message, system)
    written = _RESPONSE.validate_python(message.opaque["response"])
    text = "".join(part.content for part in written.parts if isinstance(part, TextPart))
    is_unchanged = text.strip() == message.text.strip() and len(written.tool_calls) == len(message.tool_calls)
    if written.provider_name != system or not is_unchanged:
        return ModelResponse(_plain_parts(message))
    calls = map(_call_part, message.tool_calls)
    parts = [
        _with_call(part, next(calls)) if isinstance(part, ToolCallPart) else part for part in written.parts
    ]
    return replace(written, parts=parts)


def _with_call(written: ToolCallPart, call: ToolCallPart) -> ToolCallPart:
    return replace(written, tool_name=call.tool_name, args=call.args, tool_call_id=call.tool_call_id)


def _first_release_response(message: Message, system: str) -> ModelResponse:
    """Version 0.1 stored a provider's own fields, which a turn that waits for approval still needs."""
    parts: list[ModelResponsePart] = []
    for block in cast(list[Json], message.opaque.get("blocks", [])) if system == "anthropic" else []:
        kind = "redacted_thinking" if block["type"] == "redacted_thinking" else None
        signature = block.get("signature") or block.get("data")
        parts.append(
            ThinkingPart(block.get("thinking", ""), id=kind, signature=signature, provider_name=system)
        )
    for name in ("reasoning_content", "reasoning"):
        if isinstance(thought := message.opaque.get(name), str):
            parts.append(ThinkingPart(thought, id=name, provider_name=system))
    details = {call.id: call.opaque for call in message.tool_calls if call.opaque}
    for part in _plain_parts(message):
        if isinstance(part, ToolCallPart) and part.tool_call_id in details:
            part.provider_name, part.provider_details = system, details[part.tool_call_id]
        parts.append(part)
    return ModelResponse(parts, provider_name=system)


def with_think_tags_read(response: ModelResponse) -> ModelResponse:
    """As in a stream: tags at the start hold reasoning, also when the answer ends before they close."""
    first = next((part for part in response.parts if isinstance(part, TextPart)), None)
    if first is None or not (text := first.content.lstrip()).startswith("<think>"):
        return response
    thought, _, said = text.removeprefix("<think>").partition("</think>")
    thinking = ThinkingPart(thought, id="content", provider_name=response.provider_name)
    parts = [replace(first, content=said) if part is first else part for part in response.parts]
    return replace(response, parts=[thinking, *parts])


def tool_calls_of(response: ModelResponse) -> list[ToolCall]:
    """Each has an id of its own, which some servers fail to give."""
    calls: dict[str, ToolCall] = {}
    for part in response.tool_calls:
        given = storable(part.tool_call_id)
        unique = given if given and given not in calls else new_call_id()
        calls[unique] = ToolCall(
            id=unique, name=storable(part.tool_name), arguments=storable(argument_text(part.args))
        )
    return list(calls.values())


def opaque_of(response: ModelResponse, asked: str | None) -> dict[str, Any]:
    """What must go back with this answer: signed parts, and an instruction that they were signed after."""
    opaque: dict[str, Any] = {"asked": asked} if asked else {}
    if any(isinstance(part, ThinkingPart) or part.provider_name for part in response.parts):
        parts = [_well_formed_part(part) for part in response.parts]
        kept = _RESPONSE.dump_python(replace(response, parts=parts), mode="json", include=_KEPT_FIELDS)
        opaque["response"] = kept
    return opaque


def _well_formed_part(part: ModelResponsePart) -> ModelResponsePart:
    if isinstance(part, ToolCallPart):
        # The message has the call itself.
        return _with_call(part, ToolCallPart("", None, ""))
    if isinstance(part, TextPart):
        return replace(part, content=storable(part.content))
    return replace(part, content=well_formed(part.content)) if isinstance(part, ThinkingPart) else part
