"""Converts what models send for a string, a number or a boolean, and never loses a digit."""

import json
import math
import re
from collections.abc import Callable

from toolhost.tools.types.mismatch import MismatchError

Scalar = str | bool | int | float

MAX_SAFE_INTEGER = 2**53 - 1
# From here on JavaScript writes a number with an exponent: it is a quantity, not an id.
_LARGEST_ID = 1e21
_INTEGER = re.compile(r"\s*[+-]?[0-9]{1,400}\s*", re.ASCII)
_DECIMAL = re.compile(r"\s*[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?\s*", re.ASCII)
_BOOLEANS = {"true": True, "false": False, "1": True, "0": False}


def _read_decimal(text: str) -> int | float:
    """An id written as 1234567890123456789.0 keeps its digits."""
    number = float(text)
    if MAX_SAFE_INTEGER < abs(number) < _LARGEST_ID:
        from decimal import Decimal

        if (exact := Decimal(text)) != Decimal(repr(number)) and exact == int(exact):
            return int(exact)
    return number


parse_json: Callable[[str], object] = json.JSONDecoder(parse_float=_read_decimal).decode


def refuse_unsafe(number: int | float) -> None:
    if abs(number) > MAX_SAFE_INTEGER:
        wanted = f"a number within ±{MAX_SAFE_INTEGER}, as a longer one is rounded"
        raise MismatchError.expected(wanted, number)


def to_string(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, float) and not abs(value) <= MAX_SAFE_INTEGER:
        raise MismatchError.expected("a string (in quotes, or its digits are rounded)", value)
    if value is not None:
        try:
            return json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
        except (TypeError, ValueError):
            pass
    raise MismatchError.expected("a string", value)


def _as_number(value: object) -> int | float | None:
    if isinstance(value, str):
        if _INTEGER.fullmatch(value):
            return int(value)
        value = _read_decimal(value) if _DECIMAL.fullmatch(value) else None
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if isinstance(value, int) and not isinstance(value, bool) else None


def to_number(value: object) -> int | float:
    number = _as_number(value)
    if number is None:
        raise MismatchError.expected("a number", value)
    if isinstance(number, int):
        refuse_unsafe(number)
    return number


def to_integer(value: object) -> int:
    number = _as_number(value)
    if number is None or number != int(number):
        raise MismatchError.expected("an integer", value)
    if isinstance(number, float):
        refuse_unsafe(number)
    return int(number)


def to_boolean(value: object) -> bool:
    answer = _BOOLEANS.get(value.strip().lower()) if isinstance(value, str) else value
    if isinstance(answer, int) and answer in (0, 1):
        return bool(answer)
    raise MismatchError.expected("true or false", value)


CONVERTERS: dict[str, Callable[[object], Scalar]] = {
    "string": to_string,
    "enum": to_string,
    "number": to_number,
    "integer": to_integer,
    "boolean": to_boolean,
}
