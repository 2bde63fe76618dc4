"""Walks a value along its type."""

import math
from collections.abc import Iterable, Mapping
from copy import deepcopy
from typing import Any, cast

from toolhost.tools.types.formats import FORMATS
from toolhost.tools.types.mismatch import MismatchError, shown
from toolhost.tools.types.model import Parameter, Struct, ValueType, name_for_models, place_struct
from toolhost.tools.types.patterns import MAX_STEPS, compiled
from toolhost.tools.types.scalars import CONVERTERS, parse_json
from toolhost.tools.types.wording import expectation


class Checker:
    """Returns a value in its declared type, or raises MismatchError. It never changes what it is given."""

    def __init__(self, structs: Iterable[Struct], *, converts: bool, checks_bounds: bool = True) -> None:
        """`converts` takes "1" for 1 and JSON text for a list, and fills in defaults."""
        self._structs = {struct.name: struct for struct in structs}
        self._converts = converts
        self._checks_bounds = checks_bounds
        self._steps_left = MAX_STEPS

    def check(self, declared: ValueType | None, value: object) -> object:
        if declared is None:
            return self._json(value)
        if value is None and declared.nullable:
            return None
        kind = declared.type
        if kind in CONVERTERS:
            return self._scalar(declared, value)
        if kind in FORMATS:
            if isinstance(value, str) and FORMATS[kind].accepts(value):
                return value
            raise MismatchError.expected(FORMATS[kind].wanted, value)
        value = self._unwrapped(value)
        if kind == "json":
            return self._json(value)
        if kind == "array":
            return self._array(declared, value)
        if not isinstance(value, Mapping):
            raise MismatchError.expected("an object", value)
        if declared.struct is not None:
            return self.check_fields(self._structs[declared.struct].fields, value)
        return self._struct(place_struct() if kind == "place" else declared, value)

    def check_fields(self, fields: Iterable[Parameter], given: Mapping[str, object]) -> dict[str, Any]:
        """Only the declared fields pass. Null counts as left out, unless it is a value of the field."""
        checked, problems = {}, []
        for field in fields:
            name = key = field.name
            if given.get(name) is None and self._converts and name_for_models(name) in given:
                key = name_for_models(name)
            if key in given and not self._means_nothing(field, given[key]):
                try:
                    checked[name] = self.check(field, given[key])
                except MismatchError as mismatch:
                    problems += mismatch.under(f".{name}")
            elif self._converts and field.default is not None and field.apply_default:
                checked[name] = deepcopy(field.default)
            elif field.required:
                came = "null" if key in given else "nothing"
                problems.append((f".{name}", f"is required: expected {expectation(field)}, got {came}"))
        if problems:
            raise MismatchError(problems)
        return checked

    def _means_nothing(self, field: Parameter, value: object) -> bool:
        if value is None:
            return not (field.nullable or (field.required and field.type == "json"))
        # Some models fill in every field, with "" where they have nothing to say.
        if not self._converts or field.required or not isinstance(value, str) or value.strip():
            return False
        if field.enum:
            return value not in field.enum
        return not self._is_within_bounds(field, value) if field.type == "string" else field.type != "json"

    def _scalar(self, declared: ValueType, value: object) -> object:
        if not self._converts and not _is_scalar_of(declared.type, value):
            raise MismatchError.expected(expectation(declared), value)
        converted = CONVERTERS[declared.type](value) if self._converts else value
        if declared.enum is not None and converted not in declared.enum:
            raise MismatchError.expected(expectation(declared), value)
        if not self._is_within_bounds(declared, converted):
            raise MismatchError.expected(expectation(declared.model_copy(update={"enum": None})), value)
        return converted

    def _is_within_bounds(self, declared: ValueType, value: Any) -> bool:
        if not self._checks_bounds:
            return True
        least: float | None
        most: float | None
        if isinstance(value, str | list | tuple):
            size, least, most = len(value), declared.min_length, declared.max_length
        else:
            size, least, most = value, declared.minimum, declared.maximum
        if (least is not None and size < least) or (most is not None and size > most):
            return False
        if not declared.pattern:
            return True
        pattern = compiled(declared.pattern)
        if (steps := size * pattern.states) > self._steps_left:
            raise MismatchError([("", f"there is too much text to check against /{declared.pattern}/")])
        self._steps_left -= steps
        return pattern.occurs_in(cast("str", value))

    def _unwrapped(self, value: object) -> object:
        """Models often send a list or an object as JSON text."""
        if self._converts and isinstance(value, str) and value.lstrip().startswith(("[", "{")):
            try:
                return parse_json(value)
            except ValueError:
                pass
        return value

    def _array(self, declared: ValueType, value: object) -> list[object]:
        if not isinstance(value, list | tuple):
            if value is None or not self._converts:
                raise MismatchError.expected("a list", value)
            value = [value]
        if not self._is_within_bounds(declared, value):
            raise MismatchError.expected(expectation(declared), value)
        items = declared.items
        checked: list[object] = []
        try:
            for item in value:
                checked.append(self.check(items, item))
        except MismatchError as mismatch:
            raise MismatchError(mismatch.under(f"[{len(checked)}]")) from None
        return checked

    def _struct(self, declared: ValueType, given: Mapping[str, object]) -> dict[str, object]:
        checked = self.check_fields(declared.fields, given)
        if declared.item_type is not None:
            known = {name for field in declared.fields for name in (field.name, name_for_models(field.name))}
            checked |= self._entries(declared.items, {key: given[key] for key in given if key not in known})
        return checked

    def _entries(self, declared: ValueType | None, given: Mapping[str, object]) -> dict[str, object]:
        checked = {}
        for key, value in given.items():
            if not isinstance(key, str):
                raise MismatchError.expected("strings as keys", key)
            try:
                checked[key] = self.check(declared, value)
            except MismatchError as mismatch:
                step = f".{key}" if key.isidentifier() and len(key) <= 100 else f"[{shown(key)}]"
                raise MismatchError(mismatch.under(step)) from None
        return checked

    def _json(self, value: object) -> object:
        if value is None or isinstance(value, str | int):
            return value
        if isinstance(value, float) and math.isfinite(value):
            return value
        if isinstance(value, list | tuple):
            return self._array(_ANY_LIST, value)
        if isinstance(value, Mapping):
            return self._entries(None, value)
        raise MismatchError.expected("a JSON value", value)


_ANY_LIST = ValueType.model_construct(type="array")


def _is_scalar_of(kind: str, value: object) -> bool:
    if isinstance(value, bool):
        return kind == "boolean"
    if isinstance(value, str):
        return kind in ("string", "enum")
    if isinstance(value, float):
        return math.isfinite(value) if kind == "number" else kind == "integer" and value.is_integer()
    return isinstance(value, int) and kind in ("number", "integer")
