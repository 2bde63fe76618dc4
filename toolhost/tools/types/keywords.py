"""JSON Schema's bounds and defaults as ours, for types that someone else declared."""

import math
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from toolhost.tools.types.checking import Checker
from toolhost.tools.types.mismatch import MismatchError
from toolhost.tools.types.model import BOUNDS_OF, Parameter, ValueType
from toolhost.tools.types.scalars import MAX_SAFE_INTEGER
from toolhost.tools.types.wording import sentences
from toolhost.validation import describe

_EXCLUSIVE = {"minimum": ("exclusiveMinimum", "More than"), "maximum": ("exclusiveMaximum", "Less than")}


def with_bounds(declared: dict[str, Any], schema: Mapping[str, Any], notes: list[str]) -> dict[str, Any]:
    """What we cannot check goes into the description, and a pattern's reason into `notes` too."""
    kind, bounds, words = declared["type"], dict[str, Any](), list[str]()
    for name, keyword in BOUNDS_OF.get(kind, {}).items():
        value = schema.get(keyword)
        if name in _EXCLUSIVE:
            value = _inclusive(name, kind, schema, words)
        if value is None or (name == "min_length" and value == 0):
            continue
        try:
            ValueType.model_validate({"type": kind, **bounds, name: value})
            bounds[name] = value
        except ValidationError as error:
            if name == "pattern" and isinstance(value, str):
                words.append(f"Must match {value[:200]}")
                notes.append(f"The pattern {value[:200]} is not checked here ({describe(error)}).")
    return declared | bounds | {"description": sentences(declared.get("description", ""), *words)}


def with_default(parameter: Parameter, default: object) -> Parameter:
    """Only for the model to read, as its owner applies it. One that does not fit the type is left out."""
    try:
        told = Parameter.model_validate(dict(parameter) | {"default": default, "apply_default": False})
        Checker((), converts=False).check(told, told.default)
    except (ValidationError, MismatchError, KeyError):
        return parameter
    return parameter if told.default is None else told


def _inclusive(name: str, kind: str, schema: Mapping[str, Any], words: list[str]) -> object:
    keyword, lead = _EXCLUSIVE[name]
    # OpenAPI 3.0 marks the inclusive keyword's number, and JSON Schema gives one of its own.
    limit = schema.get(name) if schema.get(keyword) is True else schema.get(keyword)
    if isinstance(limit, bool) or not isinstance(limit, int | float) or not abs(limit) < MAX_SAFE_INTEGER:
        return schema.get(name)
    if kind == "integer":
        return math.floor(limit) + 1 if name == "minimum" else math.ceil(limit) - 1
    words.append(f"{lead} {limit}")
    return limit
