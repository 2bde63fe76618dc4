"""Collects a result within its limits, as values that JavaScript holds exactly."""

import json
import math
from collections.abc import Iterable, Sequence
from decimal import Decimal

from toolhost.connections.sql.messages import Query, Result

MAX_SAFE_INTEGER = 2**53 - 1
_OBJECT_BYTES = 32
"""About what V8 takes for an object or an array, beyond what is in it."""
_quoted = json.JSONEncoder(ensure_ascii=False).encode


class Rows:
    def __init__(self, query: Query) -> None:
        self.result = Result()
        self._max_rows, self._room = query.max_rows, query.max_bytes
        self._names: list[str] | None = None
        self._empty_row_bytes = 0

    def add(self, names: Iterable[str], values: Sequence[object]) -> bool:
        """False once the result is cut."""
        result = self.result
        if not result.truncated:
            if self._names is None:
                self._names = _distinct(list(names))
                self._empty_row_bytes = _size(self._names)
            row = dict(zip(self._names, map(exact, values), strict=True))
            self._room -= self._empty_row_bytes + sum(map(_size, row.values()))
            result.truncated = self._room < 0 or len(result.rows) == self._max_rows
            if not result.truncated:
                result.rows.append(row)
        return not result.truncated


def exact(value: object) -> object:
    match value:
        case int() if abs(value) > MAX_SAFE_INTEGER:
            return str(value)
        case float() if not math.isfinite(value):
            return str(Decimal(value))
        case list():
            return [exact(member) for member in value]
    return value


def exact_json(text: str | bytes) -> object:
    """A number that JavaScript would round comes as a string."""
    return json.loads(text, parse_int=_exact_integer, parse_float=_exact_fraction)


def _exact_integer(digits: str) -> object:
    return exact(int(digits)) if len(digits) < 20 else digits


def _exact_fraction(digits: str) -> object:
    return number if Decimal(repr(number := float(digits))) == Decimal(digits) else digits


def _distinct(names: list[str]) -> list[str]:
    """A join may give two columns one name. The second `id` becomes `id_2`."""
    given, found = set(names), dict[str, None]()
    for name in names:
        free, number = name, 1
        while free in found or (number > 1 and free in given):
            number += 1
            free = f"{name}_{number}"
        found[free] = None
    return list(found)


def _size(value: object) -> int:
    match value:
        case str():
            return len(_quoted(value).encode(errors="replace"))
        case bytes():
            return _OBJECT_BYTES + len(value)
        case dict():
            return _OBJECT_BYTES + sum(_size(name) + _size(member) for name, member in value.items())
        case list():
            return _OBJECT_BYTES + sum(map(_size, value))
    return max(len(str(value)), 8)
