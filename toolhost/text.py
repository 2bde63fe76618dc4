"""Text that every database, page and model accepts."""

import html
import re
from typing import Any

import nh3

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


MAX_TAGS = 20_000
"""The parser's time grows with the square of the depth of nesting."""
MAX_COPIED_CHARACTERS = 2_000_000

_FORMATTING = "a|b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u"
_ATTRIBUTES = r"""(?:\s++[\w:-]++(?: *= *(?:"[^"<>]*+"|'[^'<>]*+'|[^\s"'<>]++))?+)*+\s*/?>"""
_FLAGS = re.IGNORECASE | re.ASCII
_CLOSED = re.compile(rf"<({_FORMATTING}|span){_ATTRIBUTES}[^<]*+</\1>|<(?:br|img){_ATTRIBUTES}", _FLAGS)
_OPENING = re.compile(rf"<(?:{_FORMATTING})(?=[\s/>])({_ATTRIBUTES})?", _FLAGS)
_USUAL_NESTING = 4


def sanitised(untrusted: str) -> str:
    if untrusted.count("<") > MAX_TAGS or _most_copied(untrusted) > MAX_COPIED_CHARACTERS:
        return html.escape(untrusted)
    return nh3.clean(untrusted, url_schemes={"http", "https", "mailto", "upload"})


def _most_copied(markup: str) -> int:
    """A parser repeats each formatting tag that is left open in every later block: 30 kB can make 37 MB."""
    rest = markup
    for _ in range(_USUAL_NESTING):
        # The length stays, in case the match lies within another tag's attribute.
        rest = _CLOSED.sub(lambda closed: "?" * len(closed[0]), rest)
    left_open = sum(len(tag[0]) if tag[1] else len(markup) for tag in _OPENING.finditer(rest))
    return min(left_open, len(markup)) * markup.count("<")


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
