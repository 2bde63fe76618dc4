"""Text that every database, page and model accepts."""

import re
from typing import Any

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def storable(text: str) -> str:
    """Replaces NUL and lone surrogates, which PostgreSQL and UTF-8 refuse, with U+FFFD."""
    if text.isascii() and "\0" not in text:
        return text
    return _UNSTORABLE.sub("\ufffd", text)


def well_formed(value: Any) -> Any:
    """A JSON value with U+FFFD for each lone surrogate. JSON escapes NUL, so that may stay."""
    if isinstance(value, str):
        return (
            value if value.isascii() else value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        )
    if isinstance(value, dict):
        return {well_formed(key): well_formed(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [well_formed(member) for member in value]
    return value


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
