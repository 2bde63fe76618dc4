"""Tools, calls and results as OpenAI's and Anthropic's SDKs write them, for programs with their own loop."""

from copy import deepcopy
from typing import Literal

from toolhost.errors import InvalidError
from toolhost.models.messages import Json, Message, ToolCall, ToolOffer, argument_text

Sdk = Literal["openai", "anthropic"]


def tool_shape(sdk: Sdk, offer: ToolOffer) -> Json:
    named = {"name": offer.name, "description": offer.description}
    if sdk == "openai":
        return {"type": "function", "function": {**named, "parameters": deepcopy(offer.schema)}}
    if sdk == "anthropic":
        return {**named, "input_schema": deepcopy(offer.schema)}
    raise InvalidError("The provider must be one of: openai, anthropic.")


def read_call(shape: Json) -> tuple[Sdk, ToolCall]:
    sdk: Sdk
    if "function" in shape:
        function = shape["function"] or {}
        sdk, name, arguments = "openai", function.get("name"), function.get("arguments")
    elif "input" in shape:
        sdk, name, arguments = "anthropic", shape.get("name"), shape["input"]
    else:
        raise InvalidError(
            "This is not a tool call: it has neither OpenAI's `function` nor Anthropic's `input`."
        )
    return sdk, ToolCall(id=str(shape.get("id") or ""), name=name or "", arguments=argument_text(arguments))


def result_shape(sdk: Sdk, result: Message) -> Json:
    if sdk == "openai":
        return {"role": "tool", "tool_call_id": result.tool_call_id, "content": result.text}
    block: Json = {"type": "tool_result", "tool_use_id": result.tool_call_id, "content": result.text}
    return {"role": "user", "content": [block | {"is_error": True} if result.is_error else block]}
