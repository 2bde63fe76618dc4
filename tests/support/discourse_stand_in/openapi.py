"""Holds requests and replies to Discourse's OpenAPI file, where it is present and covers the route."""

import json
from functools import cache

from jsonschema import Draft202012Validator

from tests.support.needs import SHARED

DESCRIPTION = SHARED / "discourse" / "discourse-openapi.json"

# What the server reads or sends although the file leaves it out.
UNDOCUMENTED = {
    "request": {"tags", "skip_validations", "whisper", "staged", "type", "import_mode"},
    "reply": {
        "raw",
        "allowed_users",
        "allowed_groups",
        "visibility_reason_id",
        "parent_category_id",
        "topics",
        "can_create_post",
    },
}
# The file gives these the type "string or null", having been made from examples in which they were null.
MISTYPED = ("reply_to_post_number", "more_full_page_results")
_BLANKS = {"null": None, "string": "", "integer": 0, "number": 0, "boolean": False}


@cache
def _paths():
    return json.loads(DESCRIPTION.read_text("utf-8"))["paths"] if DESCRIPTION.exists() else {}


class Operation:
    def __init__(self, method, template):
        self.name = f"{method} {template}"
        self._described = _paths().get(template, {}).get(method.lower(), {})

    def request_problems(self, content_type, body):
        content = self._described.get("requestBody", {}).get("content")
        if not content or body is None:
            return []
        if content_type not in content:
            return [f"{self.name}: takes no {content_type}"]
        return self._problems("request", content[content_type]["schema"], body)

    def completed(self, reply):
        """The stand-in writes the fields that mean something to it. The other required ones are blank."""
        return _completed(self._reply_schema, reply)

    def reply_problems(self, reply):
        return self._problems("reply", self._reply_schema, reply)

    @property
    def _reply_schema(self):
        content = self._described.get("responses", {}).get("200", {}).get("content", {})
        return content.get("application/json", {}).get("schema", {})

    def _problems(self, side, schema, value):
        errors = Draft202012Validator(schema).iter_errors(_documented(schema, value, UNDOCUMENTED[side]))
        return [
            f"{self.name} {side} {error.json_path}: {error.message[:200]}"
            for error in errors
            if side == "request" or not error.json_path.endswith(MISTYPED)
        ]


def _documented(schema, value, undocumented):
    if isinstance(value, list):
        return [_documented(schema.get("items", {}), item, undocumented) for item in value]
    if not isinstance(value, dict):
        return value
    known = schema.get("properties", {})
    return {
        name: _documented(known.get(name, {}), item, undocumented)
        for name, item in value.items()
        if name in known or name not in undocumented
    }


def _completed(schema, value):
    if isinstance(value, list):
        return [_completed(schema.get("items", {}), item) for item in value]
    if not isinstance(value, dict):
        return value
    known = schema.get("properties", {})
    blanks = {name: _blank(known.get(name, {})) for name in schema.get("required", ()) if name not in value}
    return blanks | {name: _completed(known.get(name, {}), item) for name, item in value.items()}


def _blank(schema):
    kinds = schema.get("type", "null")
    kind = kinds if isinstance(kinds, str) else "null" if "null" in kinds else kinds[0]
    if kind == "object":
        return _completed(schema, {})
    if kind == "array":
        return [_blank(schema.get("items", {})) for _ in range(schema.get("minItems", 0))]
    return schema["enum"][0] if "enum" in schema else _BLANKS[kind]
