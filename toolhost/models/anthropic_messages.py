"""Anthropic's Messages API."""

from collections.abc import Iterable, Iterator
from typing import Any, cast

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
from toolhost.models.messages import Image, Json, Message, Prompt, TokenUse, ToolOffer
from toolhost.models.spec import ModelSpec

PATH = "/v1/messages"
_INPUT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


def connect(url: str, key: str, http_client: Any) -> Any:
    from anthropic import Anthropic

    # People write the base URL with /v1, as they must for OpenAI.
    url = url.removesuffix("/v1")
    return Anthropic(base_url=url, api_key=key, http_client=http_client, max_retries=0, open_telemetry=False)


def credentials(key: str) -> dict[str, str]:
    return {"X-Api-Key": key}


def tool_shape(offer: ToolOffer) -> Json:
    return {"name": offer.name, "description": offer.description, "input_schema": offer.schema}


def result_shape(result: Message) -> Json:
    return {"role": "user", "content": _blocks(result, is_own=False)}


def call_from(shape: Json) -> DraftCall:
    # A stream opens a call with an empty input, and sends the real one after it.
    arguments = [argument_text(shape["input"])] if shape.get("input") else []
    return DraftCall(id=shape.get("id") or "", name=shape.get("name") or "", arguments=arguments)


def request_body(model: ModelSpec, prompt: Prompt, *, streaming: bool) -> Json:
    system = [message.text for message in prompt.messages if message.role == "system"]
    wanted = prompt.response_format or {}
    described = wanted.get("json_schema")
    schema = described.get("schema") if isinstance(described, dict) else None
    if wanted.get("type", "text") != "text" and not schema:
        system.append(JSON_INSTRUCTION)
    output = without_unset(
        {"format": schema and {"type": "json_schema", "schema": schema}, "effort": prompt.effort}
    )
    return without_unset(
        {
            "model": model.model_id,
            "max_tokens": prompt.max_tokens or model.output_tokens,
            "system": "\n\n".join(system) or None,
            "messages": _turns(prompt.messages, model.name),
            "tools": [tool_shape(offer) for offer in prompt.tools],
            "tool_choice": _tool_choice(prompt),
            "temperature": prompt.temperature and min(prompt.temperature, 1),
            "top_p": prompt.top_p,
            "stop_sequences": list(prompt.stop_sequences),
            "output_config": output or None,
            "stream": streaming or None,
        }
    )


def fitted(body: Json, software: str) -> Json:
    return body


def amended(body: Json, complaint: str) -> Json:
    body = without_refused(body, complaint)
    if "effort" in complaint and "output_config" in body:
        body = without_unset(
            body | {"output_config": without_refused(body["output_config"], complaint, "effort") or None}
        )
    return body


def _tool_choice(prompt: Prompt) -> Json | None:
    if prompt.tools and prompt.text_only:
        return {"type": "none"}
    return {"type": "tool", "name": prompt.forced_tool} if prompt.forced_tool else None


def _turns(messages: Iterable[Message], model_name: str) -> list[Json]:
    """Turns alternate, the user's first, and all results of one turn's calls share the next."""
    turns: list[Json] = []
    for message in _with_unique_ids(messages):
        role = "assistant" if message.role == "assistant" else "user"
        if message.role == "system" or not (blocks := _blocks(message, message.model == model_name)):
            continue
        if turns and turns[-1]["role"] == role:
            turns[-1]["content"] += blocks
        else:
            turns.append({"role": role, "content": blocks})
    if not turns or turns[0]["role"] != "user":
        turns.insert(0, {"role": "user", "content": [{"type": "text", "text": "Begin."}]})
    return turns


def _with_unique_ids(messages: Iterable[Message]) -> Iterator[Message]:
    """An earlier model may have numbered its calls afresh in each answer, which is refused here."""
    used: set[str] = set()
    latest: dict[str | None, str] = {}
    for message in messages:
        for call in message.tool_calls:
            latest[call.id] = f"repeated_{len(used)}" if safe_name(call.id) in used else call.id
            used.add(safe_name(latest[call.id]))
        calls = [call.model_copy(update={"id": latest[call.id]}) for call in message.tool_calls]
        answered = latest.get(message.tool_call_id, message.tool_call_id)
        yield message.model_copy(update={"tool_calls": calls, "tool_call_id": answered})


def _blocks(message: Message, is_own: bool) -> list[Json]:
    if message.role == "tool":
        result = {
            "type": "tool_result",
            "tool_use_id": safe_name(message.tool_call_id or ""),
            "content": message.text,
        }
        return [result | {"is_error": True} if message.is_error else dict(result)]
    reasoning = cast(list[Json], message.opaque.get("blocks", [])) if is_own else []
    said = [_part_shape(part) for part in message.parts if isinstance(part, Image) or part.strip()]
    calls = [
        {
            "type": "tool_use",
            "id": safe_name(call.id),
            "name": safe_name(call.name),
            "input": safe_arguments(call),
        }
        for call in message.tool_calls
    ]
    return [*reasoning, *said, *calls] if said or calls else []


def _part_shape(part: str | Image) -> Json:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    return {"type": "image", "source": {"type": "base64", "media_type": part.media_type, "data": part.base64}}


def read_whole(reply: Json, draft: Draft) -> Iterator[str]:
    for block in reply["content"]:
        _open_block(block, draft)
        yield block.get("text", "")
    _note_end(reply, draft)
    _note_usage(reply, draft)


def read_stream(events: Iterable[Json], draft: Draft) -> Iterator[str]:
    blocks: dict[int | None, DraftCall | Json] = {}
    for event in events:
        match event.get("type"):
            case "message_start":
                _note_usage(event["message"], draft)
            case "content_block_start":
                blocks[event.get("index")] = _open_block(event["content_block"], draft)
                yield event["content_block"].get("text", "")
            case "content_block_delta":
                _extend_block(blocks[event.get("index")], event["delta"])
                yield event["delta"].get("text", "")
            case "message_delta":
                _note_end(event["delta"], draft)
                _note_usage(event, draft)
            case "message_stop":
                draft.finished = True


def _open_block(block: Json, draft: Draft) -> DraftCall | Json:
    if block["type"] == "tool_use":
        draft.calls.append(call_from(block))
        return draft.calls[-1]
    if block["type"] != "text":
        draft.opaque.setdefault("blocks", []).append(block)
    return block


def _extend_block(block: DraftCall | Json, delta: Json) -> None:
    if isinstance(block, DraftCall):
        block.arguments.append(delta.get("partial_json", ""))
        return
    for name in delta.keys() & {"thinking", "signature"}:
        block[name] = block.get(name, "") + delta[name]


def _note_end(message: Json, draft: Draft) -> None:
    draft.finished, draft.truncated = True, message.get("stop_reason") == "max_tokens"


def _note_usage(message: Json, draft: Draft) -> None:
    usage = message.get("usage") or {}
    draft.usage = TokenUse(
        input_tokens=max(draft.usage.input_tokens, sum(usage.get(name) or 0 for name in _INPUT_COUNTS)),
        output_tokens=usage.get("output_tokens") or draft.usage.output_tokens,
    )
