"""Types in words, for a model to read."""

import json
from collections.abc import Iterable

from toolhost.tools.types.formats import FORMATS
from toolhost.tools.types.model import Parameter, Struct, ValueType, place_struct

MAX_VALUES_IN_AN_ERROR = 50

_EXPECTATIONS = {
    "string": "a string",
    "integer": "an integer",
    "number": "a number",
    "boolean": "true or false",
    "array": "a list",
    "json": "a JSON value",
    "struct": "an object",
    "place": "an object",
} | {name: form.wanted for name, form in FORMATS.items()}


def expectation(declared: ValueType) -> str:
    """Completes "expected …"."""
    if declared.enum is None or declared.type == "array":
        return _with_bounds(_EXPECTATIONS[declared.type], declared)
    more = ", …" if len(declared.enum) > MAX_VALUES_IN_AN_ERROR else ""
    return f"one of {_listed(declared.enum[:MAX_VALUES_IN_AN_ERROR], ', ')}{more}"


def bounds_in_words(declared: ValueType) -> str:
    """Such as "1 to 3 items". Empty where there are none."""
    unit = {"string": "character", "array": "item"}.get(declared.type)
    least, most = (declared.min_length, declared.max_length) if unit else (declared.minimum, declared.maximum)
    if least is None:
        span = "" if most is None else f"at most {most}"
    else:
        span = (
            f"at least {least}"
            if most is None
            else f"exactly {most}"
            if least == most
            else f"{least} to {most}"
        )
    if span and unit:
        span += f" {unit}{'' if (least if most is None else most) == 1 else 's'}"
    return ", ".join(filter(None, [span, declared.pattern and f"matching /{declared.pattern}/"]))


def default_in_words(declared: ValueType) -> str:
    default = declared.default if isinstance(declared, Parameter) else None
    return "" if default is None else f"Default: {_listed([default], '')}"


def _with_bounds(words: str, declared: ValueType) -> str:
    return f"{words} ({bounds})" if (bounds := bounds_in_words(declared)) else words


def outline(declared: ValueType, structs: Iterable[Struct]) -> str:
    """The whole type on one line, such as `list of {id: integer, note?: string (Free text)}`."""
    return _Outline(structs).of(declared)


def sentences(*parts: str) -> str:
    """Joins the parts that have text, with a full stop where one is missing between two."""
    kept = [part.strip() for part in parts if part.strip()]
    return " ".join([part if part[-1] in ".!?:。" else f"{part}." for part in kept[:-1]] + kept[-1:])


def _listed(values: Iterable[object], separator: str) -> str:
    return separator.join(json.dumps(value, ensure_ascii=False) for value in values)


class _Outline:
    def __init__(self, structs: Iterable[Struct]) -> None:
        self._not_spelled_out = {struct.name: struct for struct in structs}

    def of(self, declared: ValueType) -> str:
        return self._bare(declared) + (" | null" if declared.nullable else "")

    def _bare(self, declared: ValueType) -> str:
        if declared.type == "array":
            return f"list of {self._described(declared.items)}" if declared.items else "list"
        if declared.enum is not None:
            return _listed(declared.enum, " | ")
        if declared.type in FORMATS:
            return f"string with {FORMATS[declared.type].wanted}"
        if declared.type == "place":
            return self._object(place_struct().fields, None)
        if declared.struct is not None:
            struct = self._not_spelled_out.pop(declared.struct, None)
            return f"{struct.name} {self._object(struct.fields, None)}" if struct else declared.struct
        if declared.type == "struct":
            return self._object(declared.fields, declared.items)
        return "any JSON" if declared.type == "json" else declared.type

    def _described(self, declared: ValueType) -> str:
        notes = [declared.description, bounds_in_words(declared), default_in_words(declared)]
        return self.of(declared) + (f" ({'; '.join(filter(None, notes))})" if any(notes) else "")

    def _object(self, fields: Iterable[Parameter], others: ValueType | None) -> str:
        entries = [
            f"{field.name}{'' if field.required else '?'}: {self._described(field)}" for field in fields
        ]
        if others is not None:
            entries.append(f"[key]: {self._described(others)}")
        return "{" + ", ".join(entries) + "}"
