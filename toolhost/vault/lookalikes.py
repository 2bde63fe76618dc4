"""Hides what only looks like a credential, such as a cookie, in a run's trace and recording.

It may be honest data, so it is hidden where it stands, and in a way that a replay can undo.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple
from urllib.parse import unquote

from toolhost.vault.credentials import AUTHORIZATION_FIELDS, TOKEN_FIELDS, could_be_a_token, field_named
from toolhost.vault.forms import MASK

# Each costs a pass over all that the script wrote, and a server chooses how many it sends.
MAX_FOLLOWED = 200
_MAX_FOLLOWED_LENGTH = 10_000

_COOKIE_FIELDS = ("cookie", "setcookie")
_VALUE = r"""(?:\\?["']\s*+:[\s\[]*+\\?["']((?:[^"'\\]|\\/){1,10000})|=([^&\s"'<>\\`]{1,10000}))"""
# A header as a member of an object, or as a pair.
_HEADER = r'\s*+[:,][\s\[]*+"([^"]{1,10000})'
# Searching for a long, fixed text is many times quicker than running a pattern over a large body.
_IN_TEXT = [
    (marker, field, re.compile(marker + rest))
    for marker, field, rest in (
        ("access_token", "accesstoken", _VALUE),
        ("refresh_token", "refreshtoken", _VALUE),
        ("accessToken", "accesstoken", _VALUE),
        ("refreshToken", "refreshtoken", _VALUE),
        ("id_token", "idtoken", _VALUE),
        ('uthorization"', "authorization", _HEADER),
        ('ookie"', "cookie", _HEADER),
    )
]
_TELLTALES = ("ookie", "uthorization", *TOKEN_FIELDS)
"""Each field and marker has one of these, in lower case and without its hyphens and underscores."""
_SHORTEST_TEXT = len("id_token=123456")
_SHORTEST_TOKEN_AS_USER = 16
# A URL that stands alone may have signs in its login that would end it inside a text.
_LOGIN = re.compile(r"""://([^\s/?#"<>\\]{1,2000})@""")
_LOGIN_OF_WHOLE_URL = re.compile(r"\s*+[a-zA-Z]{1,20}://([^\n/?#\\]{1,2000})@")

_COOKIE = re.compile(r'(?:^|[;,])\s*+([^\s=;,]++)="?([^\s;,"]+)')
_SESSION_COOKIE = re.compile("sess|sid|auth|token|key|secret|csrf|xsrf|jwt|login", re.IGNORECASE)
_HARMLESS_COOKIE = re.compile(
    "^(path|domain|expires|max-age|tz)$|lang|locale|zone|theme|country|region|city|currency|url|version",
    re.IGNORECASE,
)
_MASK = re.compile(MASK)


class _Span(NamedTuple):
    start: int
    end: int
    lead: str = ""
    """A cookie's `name=`, or a login's `user:`."""


class Lookalikes:
    """Those of one run."""

    def __init__(self) -> None:
        self.seen_any = False
        self._followed: dict[str, int] = {}
        """How a copy reads, and where in that the value starts."""

    def note(self, value: object) -> None:
        """Remembers those in a host call's arguments or reply, so as to know the script's copies of them."""
        for found, lead in _found_in(value):
            self.seen_any = True
            if len(self._followed) >= MAX_FOLLOWED:
                return
            if len(found) > _MAX_FOLLOWED_LENGTH:
                continue
            if _looks_random(found):
                self._followed.update({found: 0, _unescaped(found): 0})
            elif lead:
                # A short or numeric value is told from other data only by its cookie's name.
                self._followed[lead + found] = len(lead)

    def hide(self, value: Any, *, copies: bool = True, originals: list[str] | None = None) -> Any:
        """`copies` is for what a script wrote. `originals` gets what each mask in the result stands for."""
        followed = list(self._followed.items()) if copies else []

        def hidden(field: str, text: str) -> str:
            spans = [*_spans(field, text), *_places(followed, text), *_places([(MASK, 0)], text)]
            pieces: list[str] = []
            position = 0
            for start, end in _merged(spans):
                pieces += text[position:start], MASK
                position = end
                if originals is not None:
                    originals.append(text[start:end])
            return "".join([*pieces, text[position:]])

        return _rewritten(value, hidden)


def restored(value: Any, originals: Iterator[str]) -> Any:
    """Undoes `Lookalikes.hide`."""
    return _rewritten(value, lambda _, text: _MASK.sub(lambda _: next(originals, MASK), text))


def may_hold_a_lookalike(json_text: str) -> bool:
    if "@" in json_text and "://" in json_text:
        return True
    plain = json_text.lower().replace("-", "").replace("_", "")
    return any(plain.rfind(telltale) >= 0 for telltale in _TELLTALES)


def lookalikes_in(value: object) -> Iterator[str]:
    return (_unescaped(found) for found, _ in _found_in(value))


def _unescaped(found: str) -> str:
    return unquote(found.replace("\\/", "/"))


def _found_in(value: object) -> Iterator[tuple[str, str]]:
    pending = [("", value)]
    while pending:
        field, item = pending.pop()
        if isinstance(item, str | bytes):
            text = item if isinstance(item, str) else item.decode("latin-1")
            yield from ((text[start:end], lead) for start, end, lead in _spans(field, text))
        elif isinstance(item, dict):
            pending.extend((field_named(key), inner) for key, inner in item.items())
        elif isinstance(item, list | tuple):
            pending.extend((field, inner) for inner in item)


def _rewritten(value: Any, rewrite: Callable[[str, str], str], field: str = "") -> Any:
    if isinstance(value, str):
        return rewrite(field, value)
    if isinstance(value, bytes):
        return rewrite(field, value.decode("latin-1")).encode("latin-1")
    if isinstance(value, dict):
        return {key: _rewritten(item, rewrite, field_named(key)) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_rewritten(item, rewrite, field) for item in value]
    return value


def _spans(field: str, text: str) -> Iterator[_Span]:
    if field:
        yield from _spans_of_field(field, text, 0)
    if "@" in text:
        yield from _spans_of_logins(text)
    if len(text) < _SHORTEST_TEXT:
        return
    for marker, inner_field, pattern in _IN_TEXT:
        # On a large body, CPython's backward search is several times quicker than `in`.
        if text.rfind(marker) >= 0:
            for match in pattern.finditer(text):
                group = 1 if match[1] else 2
                yield from _spans_of_field(inner_field, match[group], match.start(group))


def _spans_of_logins(text: str) -> Iterator[_Span]:
    """A URL's password, or the token that stands in its user's place."""
    for login in filter(None, (_LOGIN_OF_WHOLE_URL.match(text), *_LOGIN.finditer(text))):
        user, _, password = login[1].partition(":")
        if password:
            yield _Span(login.end(1) - len(password), login.end(1), f"{user}:")
        if len(user) >= _SHORTEST_TOKEN_AS_USER and _looks_random(user):
            yield _Span(login.start(1), login.start(1) + len(user))


def _spans_of_field(field: str, text: str, offset: int) -> Iterator[_Span]:
    if field in _COOKIE_FIELDS:
        for cookie in _COOKIE.finditer(text):
            if could_be_a_token(cookie[2]) and _is_credential_cookie(cookie[1], cookie[2]):
                yield _Span(offset + cookie.start(2), offset + cookie.end(2), f"{cookie[1]}=")
    elif field in AUTHORIZATION_FIELDS or field in TOKEN_FIELDS:
        text = text.rstrip()
        token = "".join(text.split(maxsplit=1)[-1:]) if field in AUTHORIZATION_FIELDS else text
        if could_be_a_token(token):
            yield _Span(offset + len(text) - len(token), offset + len(text))


def _is_credential_cookie(name: str, value: str) -> bool:
    if _SESSION_COOKIE.search(name):
        return True
    return (_looks_random(value) or len(value) >= 16) and not _HARMLESS_COOKIE.search(name)


def _looks_random(value: str) -> bool:
    has_letter = any(map(str.isalpha, value))
    return has_letter and (len(value) >= 16 or (len(value) >= 8 and any(map(str.isdigit, value))))


def _places(copies: Iterable[tuple[str, int]], text: str) -> Iterator[_Span]:
    for copy, start in copies:
        position = text.find(copy)
        while position >= 0:
            yield _Span(position + start, position + len(copy))
            position = text.find(copy, position + len(copy))


def _merged(spans: list[_Span]) -> list[tuple[int, int]]:
    merged: list[tuple[int, int]] = []
    for start, end, _ in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged
