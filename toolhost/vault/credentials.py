"""Finds the credentials that pass through a run without coming from the vault, such as OAuth tokens.

What is found gets masked in the tool's result too, so a value must look like a credential to count.
"""

import re
from collections.abc import Iterator
from urllib.parse import unquote

_COOKIE_FIELDS = ("cookie", "setcookie")
_AUTHORIZATION_FIELDS = ("authorization", "proxyauthorization")
_TOKEN_FIELDS = ("accesstoken", "refreshtoken", "idtoken")
_LONGEST_FIELD_NAME = len("proxy-authorization")

_VALUE = r"""(?:\\?["']\s*+:[\s\[]*+\\?["']((?:[^"'\\]|\\/){1,10000})|=([^&\s"'<>\\]{1,10000}))"""
# Searching for a long, fixed text is many times quicker than running a pattern over a large body.
_IN_TEXT = [
    (marker, field, re.compile(marker + rest))
    for marker, field, rest in (
        ("access_token", "accesstoken", _VALUE),
        ("refresh_token", "refreshtoken", _VALUE),
        ("accessToken", "accesstoken", _VALUE),
        ("refreshToken", "refreshtoken", _VALUE),
        ("id_token", "idtoken", _VALUE),
        ('uthorization"', "authorization", r'\s*:\s*"([^"]{1,10000})'),
        ('ookie"', "cookie", r'\s*+:[\s\[]*+"([^"]{1,10000})'),
    )
]
_SHORTEST_TEXT = len("id_token=123456")

_COOKIE = re.compile(r'(?:^|[;,])\s*([^\s=;,]+)="?([^\s;,"]+)')
_SESSION_COOKIE = re.compile("sess|sid|auth|token|key|secret|csrf|xsrf|jwt|login", re.IGNORECASE)
_HARMLESS_COOKIE = re.compile(
    "^(path|domain|expires|max-age|tz)$|lang|locale|zone|theme|country|region|city|currency|url|version",
    re.IGNORECASE,
)


def credentials_in(value: object) -> Iterator[str]:
    pending = [("", value)]
    while pending:
        field, item = pending.pop()
        if isinstance(item, str):
            if field:
                yield from _of_field(field, item)
            if len(item) >= _SHORTEST_TEXT:
                yield from _in_text(item)
        elif isinstance(item, dict):
            pending.extend((_field_named(key), inner) for key, inner in item.items())
        elif isinstance(item, list | tuple):
            pending.extend((field, inner) for inner in item)
        elif isinstance(item, bytes):
            yield from _in_text(item.decode("latin-1"))


def _field_named(key: str) -> str:
    return key.lower().replace("-", "").replace("_", "") if len(key) <= _LONGEST_FIELD_NAME else ""


def _in_text(text: str) -> Iterator[str]:
    for marker, field, pattern in _IN_TEXT:
        # On a large body, CPython's backward search is several times quicker than `in`.
        if text.rfind(marker) >= 0:
            for match in pattern.finditer(text):
                found = match[1].replace("\\/", "/") if match[1] else unquote(match[2])
                yield from _of_field(field, found)


def _of_field(field: str, text: str) -> list[str]:
    if field in _COOKIE_FIELDS:
        found = [value for name, value in _COOKIE.findall(text) if _is_credential_cookie(name, value)]
    elif field in _AUTHORIZATION_FIELDS:
        found = text.strip().split(maxsplit=1)[-1:]
    else:
        found = [text] if field in _TOKEN_FIELDS else []
    return [token for token in found if _could_be_a_token(token)]


def _could_be_a_token(text: str) -> bool:
    """Not a word such as "undefined" or "deleted"."""
    is_word = text.isalpha() and text[1:].islower() and len(text) < 12
    return len(text) >= 6 and not is_word


def _is_credential_cookie(name: str, value: str) -> bool:
    if _SESSION_COOKIE.search(name):
        return True
    looks_random = len(value) >= 8 and any(map(str.isdigit, value)) and any(map(str.isalpha, value))
    return (looks_random or len(value) >= 16) and not _HARMLESS_COOKIE.search(name)
