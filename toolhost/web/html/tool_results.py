"""A tool's result, laid out by its declared type: a struct as a card, a list of structs as a table."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from toolhost.errors import ResultError
from toolhost.text import clip, storable
from toolhost.tools.signature import ToolSignature
from toolhost.tools.types.model import ValueType, place_struct, plain_type
from toolhost.web.html.prose import upload_path

MAX_ROWS = 100
MAX_COLUMNS = 30
MAX_DEPTH = 4
MAX_TEXT_LENGTH = 2000


@dataclass(frozen=True)
class Drawing:
    kind: Literal["text", "number", "code", "color", "image", "card", "list", "table"]
    text: str = ""
    labels: Sequence[str] = ()
    parts: Sequence["Drawing"] = ()
    """A card's values, a list's items, or a table's rows, each of which is a card."""
    left_out: int = 0


def drawing_of(tool: ToolSignature, result: str) -> Drawing | None:
    """None too if the result was cut short, or the tool has since come to declare another type."""
    if tool.returns is None or tool.returns.type not in ("struct", "array", "place"):
        return None
    try:
        value = json.loads(result)
        tool.check_result(value)
    except (ValueError, ResultError):
        return None
    return _Layout(tool).draw(value, tool.returns, 0)


class _Layout:
    def __init__(self, tool: ToolSignature) -> None:
        self._structs = {struct.name: struct.fields for struct in tool.structs}

    def draw(self, value: Any, declared: ValueType, depth: int) -> Drawing:
        if not isinstance(value, dict | list):
            return _scalar(value, declared)
        if declared.type == "json" or depth >= MAX_DEPTH:
            return Drawing("code", _shown(json.dumps(value, ensure_ascii=False)))
        if isinstance(value, dict):
            return self._card(value, self._members([value], declared), depth)
        items, shown = declared.items or plain_type("json"), value[:MAX_ROWS]
        left_out = len(value) - len(shown)
        if shown and items.type in ("struct", "place"):
            columns = dict(list(self._members(shown, items).items())[:MAX_COLUMNS])
            rows = [self._card(row, columns, depth) for row in shown]
            return Drawing("table", labels=rows[0].labels, parts=rows, left_out=left_out)
        return Drawing("list", parts=[self.draw(one, items, depth + 1) for one in shown], left_out=left_out)

    def _members(self, values: Sequence[dict[str, Any]], declared: ValueType) -> dict[str, ValueType]:
        """The keys that have a value somewhere: the declared ones first, in their order."""
        declared = place_struct() if declared.type == "place" else declared
        fields = self._structs[declared.struct] if declared.struct else declared.fields
        others = declared.items or plain_type("json")
        present = {key: others for value in values for key in value if value[key] is not None}
        known: dict[str, ValueType] = {field.name: field for field in fields if field.name in present}
        return known | {key: others for key in present if key not in known}

    def _card(self, value: dict[str, Any], members: dict[str, ValueType], depth: int) -> Drawing:
        parts = [self.draw(value.get(key), declared, depth + 1) for key, declared in members.items()]
        return Drawing("card", labels=[_shown(key.replace("_", " ")) for key in members], parts=parts)


def _scalar(value: object, declared: ValueType) -> Drawing:
    if isinstance(value, bool):
        return Drawing("text", "Yes" if value else "No")
    if isinstance(value, int | float):
        return Drawing("number", str(value))
    text = "" if value is None else str(value)
    if text and declared.type == "color":
        return Drawing("color", text)
    if declared.type == "image_path" and (path := upload_path(text)):
        return Drawing("image", path)
    return Drawing("text", _shown(text))


def _shown(text: str) -> str:
    return storable(clip(text, MAX_TEXT_LENGTH))
