"""Untrusted HTML without its scripts, in bounded time and memory."""

import html
import re

import nh3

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
