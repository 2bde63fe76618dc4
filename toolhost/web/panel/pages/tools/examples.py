"""Arguments of the right shape, for snippets."""

from pydantic import JsonValue

from toolhost.tools.signature import ToolSignature
from toolhost.tools.types.model import Fields, Parameter, TypeName, ValueType

_EXAMPLES: dict[TypeName, JsonValue] = {
    "integer": 1,
    "number": 1.5,
    "boolean": True,
    "json": {},
    "datetime": "2026-01-31T09:30:00Z",
    "timestamp_range": "1700000000000|1700086400000",
    "color": "#4caf50",
    "lat_lng": "37.7749,-122.4194",
    "place": {"name": "Ferry Building", "city": "San Francisco"},
}


def example_arguments(tool: ToolSignature) -> dict[str, JsonValue]:
    return _required(tool.parameters)


def _required(fields: Fields) -> dict[str, JsonValue]:
    return {field.name: _example(field) for field in fields if field.required}


def _example(declared: ValueType) -> JsonValue:
    if isinstance(declared, Parameter) and declared.default is not None:
        return declared.default
    if (
        not declared.enum
        and (bound := declared.maximum if declared.minimum is None else declared.minimum) is not None
    ):
        return bound
    if declared.type == "array":
        return [_example(declared.items)] * min(declared.min_length or 1, 10) if declared.items else []
    if declared.type == "struct":
        return _required(declared.fields)
    return declared.enum[0] if declared.enum else _EXAMPLES.get(declared.type, "text")
