"""JSON Schema as a tool's types. What those cannot say becomes `json`, and is left to the API to check."""

from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from toolhost.text import clip, storable
from toolhost.tools.from_openapi.document import BrokenReferenceError, Document, Node
from toolhost.tools.types.keywords import with_bounds, with_default
from toolhost.tools.types.model import MAX_ENUM_VALUES, MAX_FIELDS, Parameter, ValueType

MAX_DEPTH = 6
MAX_SCHEMAS_READ = 2000
"""For one tool. A few references that fan out can stand for millions."""
MAX_DESCRIPTION = 500

FILE = ValueType(
    type="struct",
    fields=(
        Parameter(name="filename", type="string", required=True),
        Parameter(name="base64", type="string", required=True, description="The file's bytes."),
    ),
)


def prose(text: object, length: int = MAX_DESCRIPTION) -> str:
    return clip(" ".join(storable(text[: length * 4]).split()), length) if isinstance(text, str) else ""


def as_parameter(declared: ValueType, name: str, required: bool, description: str = "") -> Parameter:
    described = dict(_plain(declared))
    described["description"] = prose(description) or declared.description
    parameter = Parameter(**described, name=name, required=required)
    # Sent, a default could undo a value in a PATCH, or clash with another parameter.
    return with_default(parameter, getattr(declared, "default", None))


class _Read(ValueType):
    """Keeps its schema's default until it becomes a parameter."""

    default: Any = None


class Schemas:
    """Reads those of one tool."""

    def __init__(self, document: Document, *, takes_files: bool) -> None:
        self._document = document
        self._takes_files = takes_files
        self._reads_left = MAX_SCHEMAS_READ
        self.notes: list[str] = []
        """What the admin should know of the schemas that were read."""

    def type_of(self, node: object, within: tuple[object, ...] = ()) -> ValueType:
        """`within` has the `$ref`, if any, of each schema that this one is a part of."""
        reference = node.get("$ref") if isinstance(node, dict) else None
        schema = self._flattened(node, 0)
        common: dict[str, Any] = {
            "description": prose(schema.get("description")),
            "nullable": _takes_null(schema),
        }
        if len(within) < MAX_DEPTH and not (reference and reference in within):
            # Such as an enum of the wrong type, or a field with no name.
            with suppress(ValidationError):
                declared = with_bounds(
                    self._declaration(schema, (*within, reference)) | common, schema, self.notes
                )
                return _Read(**declared, default=schema.get("default"))
        return ValueType(type="json", **common)

    def _declaration(self, schema: Node, within: tuple[object, ...]) -> dict[str, Any]:
        kind = _kind(schema)
        if kind == "array":
            return {"type": "array", "item_type": _plain(self.type_of(schema.get("items"), within))}
        if kind == "object":
            return self._struct(schema, within)
        if self._takes_files and (schema.get("format") == "binary" or "contentMediaType" in schema):
            return {"type": "struct", "fields": FILE.fields}
        if kind == "number" and schema.get("format") in ("int64", "uint64"):
            kind = "integer"
        if kind in ("string", "integer", "number", "boolean"):
            return {"type": kind, "enum": _choices(schema)}
        return {"type": "json"}

    def _struct(self, schema: Node, within: tuple[object, ...]) -> dict[str, Any]:
        properties, required = _part(schema, "properties", dict), _part(schema, "required", list)
        if len(properties) > MAX_FIELDS:
            return {"type": "json"}
        fields = [
            as_parameter(self.type_of(node, within), name, name in required)
            for name, node in properties.items()
            if not self._is_read_only(node)
        ]
        if not fields:
            return {"type": "json"}
        others = schema.get("additionalProperties")
        return {
            "type": "struct",
            "fields": fields,
            "item_type": _plain(self.type_of(others, within)) if others else None,
        }

    def _flattened(self, node: object, depth: int) -> Node:
        """With its `allOf` merged in, and "this or null" read as "this"."""
        self._reads_left -= 1
        if self._reads_left < 0 or depth > MAX_DEPTH:
            return {}
        schema = self._resolved(node)
        options = _part(schema, "anyOf", list) or _part(schema, "oneOf", list)
        real = [one for one in options[:3] if not _is_null(one)]
        nullable = _says_null(schema) or any(_says_null(self._resolved(one)) for one in options[:MAX_FIELDS])
        if len(real) > 1:
            return {"description": schema.get("description"), "nullable": nullable, "oneOf": options}
        if not (parts := [*_part(schema, "allOf", list)[:MAX_FIELDS], *real]):
            return schema
        merged: Node = {"properties": {}, "required": []}
        for part in (*(self._flattened(one, depth + 1) for one in parts), schema):
            merged |= part | {
                "properties": merged["properties"] | _part(part, "properties", dict),
                "required": merged["required"] + _part(part, "required", list)[:MAX_FIELDS],
            }
        return merged | ({"nullable": True} if nullable else {})

    def _is_read_only(self, node: object) -> bool:
        return self._reads_left > 0 and self._resolved(node).get("readOnly") is True

    def _resolved(self, node: object) -> Node:
        with suppress(BrokenReferenceError):
            return self._document.resolved(node)
        return {}


def _plain(declared: ValueType) -> ValueType:
    return ValueType.model_construct(**{name: getattr(declared, name) for name in ValueType.model_fields})


def _part(schema: Node, key: str, kind: type) -> Any:
    return schema[key] if isinstance(schema.get(key), kind) else kind()


def _is_null(schema: object) -> bool:
    return isinstance(schema, dict) and schema.get("type", "") in ("null", None)


def _says_null(schema: Node) -> bool:
    """In the words of OpenAPI 3.0 or of 3.1. YAML reads a bare `null` among the types as None."""
    values = (*_part(schema, "type", list)[:10], *_part(schema, "enum", list)[:MAX_ENUM_VALUES])
    is_listed = None in values or "null" in _part(schema, "type", list)[:10]
    return schema.get("nullable") is True or _is_null(schema) or is_listed


def _takes_null(schema: Node) -> bool:
    """So does a schema that says nothing, or that could not be read."""
    return _says_null(schema) or not schema.keys() & {"type", "enum", "const", "items", "properties", "oneOf"}


def _kind(schema: Node) -> object:
    kind = schema.get("type")
    if isinstance(kind, list):
        kinds = [one for one in kind[:3] if one not in ("null", None)]
        return kinds[0] if len(kinds) == 1 else None
    if kind is None and schema.get("properties"):
        return "object"
    if kind is None and "items" in schema:
        return "array"
    return kind


def _choices(schema: Node) -> list[object] | None:
    values = [schema["const"]] if "const" in schema else _part(schema, "enum", list)
    if len(values) > MAX_ENUM_VALUES:
        return None
    return [*dict.fromkeys(one for one in values if isinstance(one, str | int | float))] or None
