"""How a type is declared. The five of Discourse are written just as they are there."""

from __future__ import annotations

import json
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    AliasChoices,
    BaseModel,
    ConfigDict,
    Discriminator,
    Field,
    FiniteFloat,
    JsonValue,
    Tag,
    ValidationInfo,
    field_validator,
    model_validator,
)

from toolhost.tools.types.mismatch import MismatchError
from toolhost.tools.types.patterns import MAX_PATTERN_LENGTH, compiled
from toolhost.tools.types.scalars import CONVERTERS, Scalar, refuse_unsafe

TypeName = Literal[
    "string",
    "integer",
    "number",
    "boolean",
    "enum",
    "array",
    "json",
    "struct",
    "datetime",
    "timestamp_range",
    "color",
    "lat_lng",
    "place",
    "image_path",
    "video_path",
    "audio_path",
    "media_path",
]

MAX_FIELDS = 200
MAX_ENUM_VALUES = 1000
MAX_MODEL_NAME = 64
MAX_DEFAULT_CHARACTERS = 10_000
_RANGE = {"minimum": "minimum", "maximum": "maximum"}
BOUNDS_OF = {
    "integer": _RANGE,
    "number": _RANGE,
    "string": {"min_length": "minLength", "max_length": "maxLength", "pattern": "pattern"},
    "array": {"min_length": "minItems", "max_length": "maxItems"},
}
"""The bounds that each type can have, with their keywords in JSON Schema."""
_BOUNDS = sorted({name for bounds in BOUNDS_OF.values() for name in bounds})
_SAFE_NAME = re.compile(rf"[A-Za-z0-9_.-]{{1,{MAX_MODEL_NAME}}}")


def name_for_models(name: str) -> str:
    """The name itself if every provider takes it, else a short alias that never changes."""
    if _SAFE_NAME.fullmatch(name):
        return name
    stem = re.sub(r"[^A-Za-z0-9_]+", "_", name)[: MAX_MODEL_NAME - 9]
    return f"{stem}_{zlib.crc32(name.encode()):08x}"


def refuse_repeats(names: Iterable[object], what: str) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"{what} must be unique, but {name!r} appears {count} times")


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("cannot be blank")
    return text


def _unique_names(fields: tuple[Parameter, ...]) -> tuple[Parameter, ...]:
    refuse_repeats((name_for_models(field.name) for field in fields), "names")
    return fields


def _exact(number: int | float) -> int | float:
    """The panel would round a longer integer when it next saves the tool."""
    if isinstance(number, int):
        refuse_unsafe(number)
    return number


def _usable(pattern: str) -> str:
    compiled(pattern)
    return pattern


Bound = Annotated[int | FiniteFloat, AfterValidator(_exact)]
Length = Annotated[int, Field(ge=0, lt=2**31 - 1)]
NOT_BLANK = AfterValidator(_not_blank)
Description = Annotated[str, Field(max_length=10_000)]
Identifier = Annotated[str, Field(pattern=r"^[A-Za-z0-9_]+$", max_length=100)]
Fields = Annotated[tuple["Parameter", ...], Field(max_length=MAX_FIELDS), AfterValidator(_unique_names)]
ItemType = Annotated[
    Annotated[TypeName, Tag("name")] | Annotated["ValueType", Tag("details")],
    Discriminator(lambda value: "name" if isinstance(value, str) else "details"),
]


class Declaration(BaseModel):
    # Built on first use: a run needs the validator of the whole spec, not one for each of its parts.
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class ValueType(Declaration):
    type: TypeName
    description: Description = ""
    item_type: ItemType | None = None
    """Of an array, its items. Of a struct, the values under keys that are not among its fields."""
    enum: Annotated[tuple[Scalar, ...], Field(max_length=MAX_ENUM_VALUES)] | None = None
    """The allowed values; on an array, those of its items."""
    fields: Fields = ()
    struct: Identifier | None = None
    """In place of `fields`, the name of one of the tool's structs."""
    nullable: bool = False
    """Null is one of its values, and does not count as left out."""
    minimum: Bound | None = None
    maximum: Bound | None = None
    min_length: Length | None = Field(
        default=None, validation_alias=AliasChoices("min_length", "minLength", "minItems")
    )
    """Of a string, in characters. Of an array, in items."""
    max_length: Length | None = Field(
        default=None, validation_alias=AliasChoices("max_length", "maxLength", "maxItems")
    )
    pattern: Annotated[str, Field(max_length=MAX_PATTERN_LENGTH), AfterValidator(_usable)] | None = None

    @property
    def bounds(self) -> dict[str, Any]:
        """Those that are set, by their keywords in JSON Schema."""
        found = {keyword: getattr(self, name) for name, keyword in BOUNDS_OF.get(self.type, {}).items()}
        return {keyword: value for keyword, value in found.items() if value is not None}

    @property
    def items(self) -> ValueType | None:
        items = plain_type(self.item_type) if isinstance(self.item_type, str) else self.item_type
        if self.enum is None:
            return items
        return (items or plain_type("string")).model_copy(update={"enum": self.enum})

    def parts(self) -> Iterator[ValueType]:
        """This type and all that are declared inside it."""
        yield self
        for inner in (*self.fields, self.item_type):
            if isinstance(inner, ValueType):
                yield from inner.parts()

    @field_validator("enum")
    @classmethod
    def _convert_enum(cls, values: tuple[Scalar, ...] | None, info: ValidationInfo) -> object:
        """Forms give every value as text, whatever the type."""
        if values is None or "type" not in info.data:
            return values
        if not values:
            raise ValueError("enum cannot be empty")
        kind = info.data["type"]
        if kind == "array":
            kind = info.data.get("item_type") or "string"
        if not isinstance(kind, str) or kind not in CONVERTERS:
            raise ValueError("only strings, numbers, booleans and arrays of them can have an enum")
        try:
            converted = tuple(CONVERTERS[kind](value) for value in values)
            for value in converted:
                if isinstance(value, int):
                    refuse_unsafe(value)
        except MismatchError as mismatch:
            raise ValueError(f"enum values must be of the type {kind}: {mismatch}") from None
        refuse_repeats(converted, "enum values")
        return converted

    @model_validator(mode="after")
    def _check_parts(self) -> Self:
        if self.type == "enum" and self.enum is None:
            raise ValueError("an enum needs its values, under `enum`")
        if self.item_type is not None and self.type not in ("array", "struct"):
            raise ValueError("only an array or a struct has an item_type")
        if self.item_type == "struct" or (self.item_type == "enum" and self.enum is None):
            raise ValueError(f"an item_type of {self.item_type} needs its fields or values")
        if self.type != "struct" and (self.fields or self.struct):
            raise ValueError("only a struct has fields or names a struct")
        if self.type == "struct" and bool(self.struct) == bool(self.fields or self.item_type):
            raise ValueError("a struct has either its own fields or the name of a struct")
        return self

    @model_validator(mode="after")
    def _check_bounds(self) -> Self:
        for name in _BOUNDS:
            if getattr(self, name) is not None and name not in BOUNDS_OF.get(self.type, ()):
                kinds = " or ".join(kind for kind, bounds in BOUNDS_OF.items() if name in bounds)
                raise ValueError(f"{name} is only for the type {kinds}")
        for low, high in (("minimum", "maximum"), ("min_length", "max_length")):
            least, most = getattr(self, low), getattr(self, high)
            if least is not None and most is not None and least > most:
                raise ValueError(f"{low} cannot be more than {high}")
        return self


class Parameter(ValueType):
    """A tool's parameter, or a field of a struct."""

    name: Annotated[str, Field(max_length=255), NOT_BLANK]
    required: bool = False
    default: JsonValue = None
    """Takes the place of an argument that is left out. Null is no default."""
    apply_default: bool = True
    """False where the default only tells the model what an API or a function does without the argument."""

    def __hash__(self) -> int:
        # A default may be a list.
        return hash(self.name)

    @field_validator("default")
    @classmethod
    def _convert_default(cls, value: JsonValue, info: ValidationInfo) -> object:
        """The signature checks that it fits, as that takes the tool's structs."""
        if value is None:
            return None
        if convert := CONVERTERS.get(info.data.get("type", "")):
            with suppress(MismatchError):
                value = convert(value)
        text = json.dumps(value, ensure_ascii=False, allow_nan=False)
        if len(text) > MAX_DEFAULT_CHARACTERS:
            raise ValueError(f"as JSON, it can have at most {MAX_DEFAULT_CHARACTERS:,} characters")
        return json.loads(text, parse_int=lambda digits: _exact(int(digits)))


class Struct(Declaration):
    """A struct with a name, so that several types can use it, itself among them."""

    name: Identifier
    description: Description = ""
    fields: Fields


@cache
def plain_type(name: TypeName) -> ValueType:
    return ValueType.model_construct(type=name)


@cache
def place_struct() -> ValueType:
    texts = ("name", "address", "city", "state", "country", "zipCode")
    fields = [Parameter(name=name, type="string") for name in texts]
    return ValueType(
        type="struct", fields=(*fields, Parameter(name="latLng", type="lat_lng")), item_type="json"
    )
