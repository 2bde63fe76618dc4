"""Checks what scripts pass, in Discourse's words. They catch these errors by their text."""

import re
from collections.abc import Collection
from typing import Any

from toolhost.db.base import MAX_ID
from toolhost.errors import ForumError
from toolhost.text import storable

Options = dict[str, Any]

_BOOLEANS = {"1": True, "t": True, "true": True, "on": True}
_BOOLEANS |= {"0": False, "f": False, "false": False, "off": False, "": False}


def options_of(value: object, allowed: Collection[str] | None = None) -> Options:
    if value is None:
        return {}
    if not isinstance(value, dict):
        raise ForumError("options must be an object")
    if allowed is not None and (unknown := sorted(value.keys() - set(allowed))):
        raise ForumError(f"Unsupported option(s): {', '.join(unknown)}")
    return value


def integer(value: object, *, or_digits: bool = False) -> int | None:
    """None for anything that is not a whole number of a size that a database can hold."""
    if or_digits and isinstance(value, str) and re.fullmatch("-?[0-9]{1,19}", value):
        value = int(value)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return value if type(value) is int and abs(value) <= MAX_ID else None


def positive_integer(name: str, value: object, *, or_digits: bool = False) -> int:
    number = integer(value, or_digits=or_digits)
    if number is None or number < 1:
        raise ForumError(f"{name} must be a positive integer")
    return number


def record_id(name: str, value: object) -> int:
    return positive_integer(name, value, or_digits=True)


def boolean(name: str, value: object) -> bool:
    spelling = "" if value is None else str(value).lower()
    if spelling not in _BOOLEANS:
        raise ForumError(f"{name} must be a boolean")
    return _BOOLEANS[spelling]


def is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def required(name: str, value: object) -> object:
    if is_blank(value):
        raise ForumError(f"Missing required parameter: {name}")
    return value


def text(name: str, value: object) -> str:
    if type(required(name, value)) not in (str, int, float):
        raise ForumError(f"{name} must be a string")
    return storable(str(value))


def optional_text(name: str, value: object) -> str | None:
    return None if is_blank(value) else text(name, value)


def id_or_name(name: str, value: object) -> int | str:
    number = integer(value, or_digits=True)
    return text(name, value) if number is None else number


def tag_list(value: object) -> list[str]:
    """One string may hold several tags, separated by commas."""
    tags = value.split(",") if isinstance(value, str) else [] if value is None else value
    if not isinstance(tags, list):
        raise ForumError("tags must be an array of strings")
    return [text("Each tag", tag) for tag in tags if not is_blank(tag)]
