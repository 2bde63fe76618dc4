"""A run's known credentials besides its secrets: what it signs in with, and what it is issued.

These are masked everywhere, so nothing here guesses. `lookalikes.py` has what only resembles one.
"""

import json
import re
from collections.abc import Iterator
from urllib.parse import parse_qsl

AUTHORIZATION_FIELDS = ("authorization", "proxyauthorization")
TOKEN_FIELDS = ("accesstoken", "refreshtoken", "idtoken")
_LONGEST_FIELD_NAME = len("proxy-authorization")
_LONGEST_TOKEN_ANSWER = 100_000

_FORM = re.compile(r"[\w.-]+=\S*")
SIGNED_JWT = re.compile(r"(?<![\w-])eyJ[\w-]++\.[\w-]++\.[\w-]+")
"""How a private key goes to a token endpoint, which never sees the key itself."""


def field_named(key: str) -> str:
    return key.lower().replace("-", "").replace("_", "") if len(key) <= _LONGEST_FIELD_NAME else ""


def could_be_a_token(text: str) -> bool:
    """Not a word such as "undefined" or "deleted"."""
    is_word = text.isalpha() and text[1:].islower() and len(text) < 12
    return len(text) >= 6 and not is_word


def authorizations_in(headers: object) -> Iterator[str]:
    """Of a request, without their schemes."""
    for name, value in headers.items() if isinstance(headers, dict) else ():
        if field_named(name) in AUTHORIZATION_FIELDS:
            for text in value if isinstance(value, list) else [value]:
                yield from filter(could_be_a_token, str(text).strip().split(maxsplit=1)[-1:])


def issued_tokens(body: str | bytes, *, may_be_wrapped: bool) -> Iterator[str]:
    """The fields of a token endpoint's answer, in JSON or as a form. What a list holds is only data."""
    if len(body) > _LONGEST_TOKEN_ANSWER:
        return
    text = body if isinstance(body, str) else body.decode("utf-8-sig", "replace")
    pending = [_fields_of(text.strip())] if "oken" in text else []
    while pending:
        for name, value in pending.pop().items():
            if isinstance(value, str) and field_named(name) in TOKEN_FIELDS and could_be_a_token(value):
                yield value
            elif isinstance(value, dict) and may_be_wrapped:
                pending.append(value)


def _fields_of(text: str) -> dict[str, object]:
    try:
        fields = dict(parse_qsl(text)) if _FORM.fullmatch(text) else json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return fields if isinstance(fields, dict) else {}
