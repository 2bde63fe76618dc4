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


def without_comments(script: str) -> str:
    """Only comments that begin a line: elsewhere // may be part of a URL."""
    return re.sub(r"^[ \t]*(?://[^\n]*|/\*.*?(?:\*/|\Z))", "", script, flags=re.MULTILINE | re.DOTALL)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def dollars(amount: float) -> str:
    """One request often costs far less than a cent."""
    if 0 < amount < 0.00005:
        return "<$0.0001"
    return f"${amount:,.4f}" if amount < 1 and round(amount, 2) != round(amount, 4) else f"${amount:,.2f}"


def decoded(data: bytes, content_type: str = "") -> str:
    """In the charset that a byte order mark, `content_type` or the markup itself names, as browsers read."""
    from w3lib.encoding import html_to_unicode

    default = "" if _may_name_its_charset(data, content_type.lower()) else "; charset=utf-8"
    return html_to_unicode(content_type + default, data)[1]


def _may_name_its_charset(data: bytes, content_type: str) -> bool:
    """JSON, prose and a feed may quote a <meta charset>, which says nothing about them."""
    if "html" in content_type:
        return not re.match(rb"\s*[{\[]", data)
    if "xml" in content_type or re.match(rb"\s*<\?xml", data):
        return bool(re.match(rb"\s*<\?xml[^>]*encoding", data))
    return bool(re.match(rb"\s*<", data))
