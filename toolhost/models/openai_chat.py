"""OpenAI's chat completions, as OpenAI and the many servers that imitate it speak them."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from toolhost.models.dialect import (
    JSON_INSTRUCTION,
    Draft,
    DraftCall,
    argument_text,
    safe_arguments,
    safe_name,
    without_refused,
    without_unset,
)
from toolhost.models.messages import Image, Json, Message, Prompt, TokenUse, ToolCall, ToolOffer
from toolhost.models.spec import ModelSpec

PATH = "/chat/completions"
_KNOWN_MESSAGE_FIELDS = {"role", "content", "refusal", "tool_calls", "function_call", "annotations", "audio"}
_KNOWN_CALL_FIELDS = {"index", "id", "type", "function"}


def connect(url: str, key: str, http_client: Any) -> Any:
    from openai import OpenAI

    return OpenAI(base_url=url, api_key=key, http_client=http_client, max_retries=0)


def credentials(key: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {key}"}


def tool_shape(offer: ToolOffer) -> Json:
    function = {"name": offer.name, "description": offer.description, "parameters": offer.schema}
    return {"type": "function", "function": function}


def result_shape(result: Message) -> Json:
    return {"role": "tool", "tool_call_id": result.tool_call_id, "content": result.text}


def call_from(shape: Json) -> DraftCall:
    call = DraftCall()
    _extend_call(call, shape)
    return call


def request_body(model: ModelSpec, prompt: Prompt, *, streaming: bool) -> Json:
    # OpenAI's newer models refuse the old name, and other servers ignore the new one.
    length_limit = "max_tokens" if model.base_url else "max_completion_tokens"
    return without_unset(
        {
            "model": model.model_id,
            "messages": [_message_shape(message, message.model == model.name) for message in prompt.messages],
            "tools": [tool_shape(offer) for offer in prompt.tools],
            "tool_choice": _tool_choice(prompt),
            "temperature": prompt.temperature,
            "top_p": prompt.top_p,
            "reasoning_effort": prompt.effort,
            length_limit: prompt.max_tokens or model.max_output_tokens,
            "stop": list(prompt.stop_sequences),
            "response_format": prompt.response_format,
            **({"stream": True, "stream_options": {"include_usage": True}} if streaming else {}),
        }
    )


def fitted(body: Json, software: str) -> Json:
    """llama.cpp silently ignores the choice of one tool, but heeds "required"."""
    choice = body.get("tool_choice")
    if "llama.cpp" not in software or not isinstance(choice, dict):
        return body
    only = [tool for tool in body["tools"] if tool["function"]["name"] == choice["function"]["name"]]
    return body | {"tools": only, "tool_choice": "required"}


def amended(body: Json, complaint: str) -> Json:
    body = without_refused(body, complaint, "stream_options", "reasoning_effort")
    if "max_completion_tokens" in complaint and "max_tokens" in body:
        body["max_completion_tokens"] = body.pop("max_tokens")
    if "contain the word 'json'" in complaint:
        body["messages"] = [{"role": "system", "content": JSON_INSTRUCTION}, *body["messages"]]
    return body


def _tool_choice(prompt: Prompt) -> str | Json | None:
    if prompt.tools and prompt.text_only:
        return "none"
    return prompt.forced_tool and {"type": "function", "function": {"name": prompt.forced_tool}}


def _message_shape(message: Message, is_own: bool) -> Json:
    if message.role == "tool":
        return result_shape(message)
    has_images = any(isinstance(part, Image) for part in message.parts)
    content = [_part_shape(part) for part in message.parts if part] if has_images else message.text
    if not message.tool_calls:
        return {"role": message.role, "content": content}
    calls = [(call.opaque if is_own else {}) | _call_shape(call) for call in message.tool_calls]
    shape: Json = {"role": message.role, "content": content or None, "tool_calls": calls}
    return (message.opaque if is_own else {}) | shape


def _part_shape(part: str | Image) -> Json:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    return {"type": "image_url", "image_url": {"url": f"data:{part.media_type};base64,{part.base64}"}}


def _call_shape(call: ToolCall) -> Json:
    arguments = call.arguments if safe_arguments(call) else "{}"
    return {
        "id": call.id,
        "type": "function",
        "function": {"name": safe_name(call.name), "arguments": arguments},
    }


def read_whole(reply: Json, draft: Draft) -> Iterator[str]:
    choice = reply["choices"][0]
    draft.calls = [call_from(shape) for shape in choice["message"].get("tool_calls") or []]
    draft.finished = True
    _note_usage(reply, draft)
    yield _read_choice(choice, choice["message"], draft)


def read_stream(events: Iterable[Json], draft: Draft) -> Iterator[str]:
    open_calls: dict[int | None, DraftCall] = {}
    for event in events:
        _note_usage(event, draft)
        for choice in (event.get("choices") or [])[:1]:
            delta = choice.get("delta") or {}
            for fragment in delta.get("tool_calls") or []:
                call = open_calls[fragment.get("index")] = _call_for(fragment, open_calls, draft)
                _extend_call(call, fragment)
            yield _read_choice(choice, delta, draft)


def _note_usage(event: Json, draft: Draft) -> None:
    if usage := event.get("usage"):
        sent, received = usage.get("prompt_tokens") or 0, usage.get("completion_tokens") or 0
        draft.usage = TokenUse(input_tokens=sent, output_tokens=received)


def _read_choice(choice: Json, message: Json, draft: Draft) -> str:
    # Whether tools were called is never read from the reason: servers say "stop" with calls pending.
    if reason := choice.get("finish_reason"):
        draft.finished, draft.truncated = True, reason == "length"
    for name, value in message.items():
        if value and name not in _KNOWN_MESSAGE_FIELDS:
            arrives_in_pieces = name.startswith("reasoning") and isinstance(value, str | list)
            draft.opaque[name] = draft.opaque.get(name, value[:0]) + value if arrives_in_pieces else value
    content = message.get("content") or message.get("refusal") or ""
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def _call_for(fragment: Json, open_calls: dict[int | None, DraftCall], draft: Draft) -> DraftCall:
    """Servers leave out the index, or give all calls the same one, so the id decides first."""
    index, call_id = fragment.get("index"), fragment.get("id")
    name = (fragment.get("function") or {}).get("name")
    latest = draft.calls[-1] if draft.calls else None
    current = latest if index is None else open_calls.get(index, None if name else latest)
    if current and call_id and current.id not in ("", call_id):
        current = next((call for call in draft.calls if call.id == call_id), None)
    elif current and name and not call_id and _is_followed_by(current, fragment["function"]):
        current = None
    if current is None:
        draft.calls.append(current := DraftCall())
    return current


def _is_followed_by(call: DraftCall, function: Json) -> bool:
    """With no id to go by: the call's arguments are whole, and another name or object begins."""
    if function["name"] == call.name and not argument_text(function.get("arguments")).startswith("{"):
        return False
    try:
        json.loads("".join(call.arguments))
    except ValueError:
        return False
    return True


def _extend_call(call: DraftCall, fragment: Json) -> None:
    function = fragment.get("function") or {}
    call.id = call.id or str(fragment.get("id") or "")
    if (name := function.get("name")) and name != call.name:
        call.name += name
    if arguments := argument_text(function.get("arguments")):
        call.arguments.append(arguments)
    call.opaque |= {
        name: value for name, value in fragment.items() if value and name not in _KNOWN_CALL_FIELDS
    }
