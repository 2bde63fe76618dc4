"""From Python's type hints to our types."""

import dataclasses
import inspect
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from functools import lru_cache
from pathlib import PurePath
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NotRequired, Required, Union, get_args, get_origin, get_type_hints
from uuid import UUID

from docstring_parser import parse as parse_docstring
from pydantic import AnyUrl, BaseModel, JsonValue, RootModel
from pydantic.fields import FieldInfo
from pydantic_core import PydanticSerializationError, to_jsonable_python

from toolhost.errors import InvalidError
from toolhost.tools.types.keywords import with_bounds, with_default
from toolhost.tools.types.model import Parameter
from toolhost.tools.types.wording import sentences

Declared = dict[str, Any]
"""A ValueType, not yet validated."""

# In this order: a bool is an int, and a datetime a date.
_SIMPLE: list[tuple[type, Declared]] = [
    (bool, {"type": "boolean"}),
    (int, {"type": "integer"}),
    (float, {"type": "number"}),
    (str, {"type": "string"}),
    (datetime, {"type": "datetime"}),
    (date, {"type": "string", "description": "A date such as 2026-01-31"}),
    (time, {"type": "string", "description": "A time such as 09:30:00"}),
    (timedelta, {"type": "string", "description": "An ISO 8601 duration such as PT1H30M"}),
    (Decimal, {"type": "string", "description": "A decimal number such as 19.99"}),
    (UUID, {"type": "string", "description": "A UUID"}),
    (AnyUrl, {"type": "string", "description": "A URL"}),
    (PurePath, {"type": "string"}),
]

# The attributes of pydantic's and annotated-types' constraints, with their keywords in JSON Schema.
_KEYWORDS = {
    "ge": ("minimum",),
    "gt": ("exclusiveMinimum",),
    "le": ("maximum",),
    "lt": ("exclusiveMaximum",),
    "min_length": ("minLength", "minItems"),
    "max_length": ("maxLength", "maxItems"),
    "pattern": ("pattern",),
}


@dataclasses.dataclass(frozen=True)
class Member:
    """A function's parameter or a class's field."""

    name: str
    hint: Any
    has_default: bool
    description: str = ""
    none_is_default: bool = False
    """Then the function cannot tell null from a value that was left out."""
    default: object = None

    @property
    def takes_none(self) -> bool:
        return NoneType in alternatives(self.hint)


def unwrapped(hint: Any) -> tuple[Any, str]:
    """The type inside `Annotated`, `NewType` and their like, and the description found on the way."""
    if get_origin(hint) is Annotated:
        inner, *notes = get_args(hint)
        texts = [note.description if isinstance(note, FieldInfo) else note for note in notes]
        inner, description = unwrapped(inner)
        return inner, next((text for text in reversed(texts) if isinstance(text, str)), description)
    if get_origin(hint) in (Required, NotRequired):
        return unwrapped(get_args(hint)[0])
    if hint is JsonValue:
        return Any, ""
    for attribute in ("__supertype__", "__value__"):
        if get_origin(hint) is None and hasattr(hint, attribute):
            return unwrapped(getattr(hint, attribute))
    return hint, ""


def _constraints(hint: Any) -> dict[str, object]:
    """Those in `Annotated`, also inside `X | None`."""
    if get_origin(hint) in (Union, UnionType, Required, NotRequired):
        choices = [choice for choice in get_args(hint) if choice is not NoneType]
        return _constraints(choices[0]) if len(choices) == 1 else {}
    if get_origin(hint) is not Annotated:
        return {}
    inner, *notes = get_args(hint)
    found = _constraints(inner)
    for note in notes:
        for each in note.metadata if isinstance(note, FieldInfo) else [note]:
            for attribute, keywords in _KEYWORDS.items():
                if (value := getattr(each, attribute, None)) is not None:
                    found |= dict.fromkeys(
                        keywords, value.pattern if isinstance(value, re.Pattern) else value
                    )
    return found


def alternatives(hint: Any) -> tuple[Any, ...]:
    hint = unwrapped(hint)[0]
    return get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)


def sole_type(hint: Any) -> Any:
    """`X` for `X | None`, and Any for a union of several."""
    choices = [choice for choice in alternatives(hint) if choice is not NoneType]
    return unwrapped(choices[0])[0] if len(choices) == 1 else Any


def is_struct(kind: object) -> bool:
    """A pydantic model with fields, a dataclass or a TypedDict."""
    if not isinstance(kind, type) or issubclass(kind, RootModel):
        return False
    return issubclass(kind, BaseModel) or dataclasses.is_dataclass(kind) or hasattr(kind, "__required_keys__")


class HintReader:
    """Collects, in `structs`, the classes that it meets."""

    def __init__(self) -> None:
        self.structs: list[Declared] = []
        self._names: dict[type, str] = {}

    def field(self, member: Member) -> Parameter:
        try:
            declared = self.type_of(member.hint, member.description)
        except InvalidError as error:
            raise InvalidError(f"{member.name}: {error}") from None
        declared |= {
            "name": member.name,
            "required": not (member.has_default or member.takes_none),
            "nullable": member.takes_none and member.has_default and not member.none_is_default,
        }
        parameter = Parameter.model_validate(declared)
        try:
            return with_default(parameter, to_jsonable_python(member.default))
        except (PydanticSerializationError, ValueError):
            return parameter

    def type_of(self, hint: Any, fallback_description: str = "") -> Declared:
        declared = self._bare(sole_type(hint))
        description = unwrapped(hint)[1] or unwrapped(alternatives(hint)[0])[1] or fallback_description
        described = declared | {"description": sentences(description, declared.get("description", ""))}
        return with_bounds(described, _constraints(hint), notes=[])

    def _bare(self, hint: Any) -> Declared:
        kind, arguments = get_origin(hint) or hint, get_args(hint)
        if kind in (Any, object, Union, UnionType):
            return {"type": "json"}
        if kind is Literal:
            return _choice_of(value for value in arguments if value is not None)
        if isinstance(kind, type):
            if issubclass(kind, Enum):
                return _choice_of(kind)
            if issubclass(kind, RootModel):
                return self.type_of(kind.model_fields["root"].annotation)
            if is_struct(kind):
                return {"type": "struct", "struct": self._struct_name(kind)}
            for simple, declared in _SIMPLE:
                if issubclass(kind, simple):
                    return declared
            if issubclass(kind, Mapping):
                return {"type": "struct", "item_type": self._items(arguments[1:])}
            if issubclass(kind, Collection) and not issubclass(kind, bytes | bytearray):
                return {"type": "array", "item_type": self._items(arguments)}
        raise InvalidError(f"a model cannot send a {getattr(hint, '__name__', hint)}")

    def _items(self, hints: Iterable[Any]) -> Declared:
        """Items of several types, as in tuple[str, int], or that may be None, are any JSON to the model."""
        hints = [hint for hint in hints if hint is not Ellipsis]
        if not hints or any(hint != hints[0] for hint in hints) or NoneType in alternatives(hints[0]):
            return {"type": "json"}
        return self.type_of(hints[0])

    def _struct_name(self, kind: type) -> str:
        if kind not in self._names:
            name = re.sub(r"[^A-Za-z0-9_]", "_", kind.__name__)[:90]
            self._names[kind] = name if name not in self._names.values() else f"{name}_{len(self._names)}"
            doc = parse_docstring(_own_docstring(kind))
            described = {entry.arg_name: entry.description or "" for entry in doc.params}
            fields = [
                self.field(
                    dataclasses.replace(
                        member, description=member.description or described.get(member.name, "")
                    )
                )
                for member in members_of(kind)
            ]
            description = (doc.description or "").strip()
            self.structs.append({"name": self._names[kind], "description": description, "fields": fields})
        return self._names[kind]


@lru_cache(maxsize=1024)
def members_of(kind: type) -> tuple[Member, ...]:
    return tuple(_members(kind))


def _members(kind: type) -> Iterator[Member]:
    if issubclass(kind, BaseModel):
        kind.model_rebuild()
        for name, info in kind.model_fields.items():
            key = info.validation_alias if isinstance(info.validation_alias, str) else name
            hint = Annotated[info.annotation, *info.metadata] if info.metadata else info.annotation
            yield Member(key, hint, not info.is_required(), info.description or "", default=info.default)
        return
    # A class defined inside a function can still name itself.
    hints = get_type_hints(kind, localns={kind.__name__: kind}, include_extras=True)
    if dataclasses.is_dataclass(kind):
        for field in dataclasses.fields(kind):
            has_default = not (field.default is field.default_factory is dataclasses.MISSING)
            if field.init:
                yield Member(
                    field.name,
                    hints[field.name],
                    has_default,
                    none_is_default=field.default is None,
                    default=field.default,
                )
    else:
        for name, hint in hints.items():
            optional = name in getattr(kind, "__optional_keys__", ()) or get_origin(hint) is NotRequired
            yield Member(name, hint, optional)


def _own_docstring(kind: type) -> str:
    """A dataclass without one is given its signature."""
    text = inspect.cleandoc(kind.__doc__ or "")
    return "" if text.startswith(f"{kind.__name__}(") else text


def _choice_of(choices: Iterable[object]) -> Declared:
    values = [choice.value if isinstance(choice, Enum) else choice for choice in choices]
    kinds = {type(value) for value in values}
    if kinds == {int, float}:
        kinds = {float}
    for simple, declared in _SIMPLE[:4]:
        if kinds == {simple}:
            return declared | {"enum": values}
    raise InvalidError("the values of an enum must be all strings, all numbers or all booleans")
