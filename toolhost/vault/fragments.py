"""Finds the pieces of a secret that are left where text was cut short."""

import re
from collections.abc import Collection

from toolhost.vault.forms import MASK, MIN_SECRET_LENGTH

_OPENING_LENGTH = 12
_TOKEN_CHARACTER = r"[\w.+/=~-]"
_TOKEN = re.compile(rf"{_TOKEN_CHARACTER}{{20,}}", re.ASCII)
_ID_OR_PATH = re.compile("[0-9]+|/[a-z0-9./_-]+")

_NOT_JSON = " is not valid JSON"
# JSON.parse quotes the ten characters on each side of the one that it stumbled on.
_JSON_EXCERPT = re.compile(rf"Unexpected token '.{{1,6}}?', (.{{1,100}}?)(?={_NOT_JSON})", re.DOTALL)


def may_hold_a_fragment(text: str, secrets: Collection[str]) -> bool:
    return _NOT_JSON in text or any(_opens_in(text, secret) for secret in secrets)


def without_fragments(text: str, secrets: Collection[str]) -> str:
    if _NOT_JSON in text:
        text = _JSON_EXCERPT.sub(lambda quote: MASK if _overlaps(quote[1], secrets) else quote[0], text)
    for secret in secrets:
        if _opens_in(text, secret):
            text = _without_start_of(secret, text)
    return text


def _overlaps(excerpt: str, secrets: Collection[str]) -> bool:
    starts = range(len(excerpt) - MIN_SECRET_LENGTH + 1)
    return any(excerpt[start : start + MIN_SECRET_LENGTH] in secret for start in starts for secret in secrets)


def _opens_in(text: str, secret: str) -> bool:
    """Only a token counts. A URL, a path, a phrase and an id begin like much ordinary text."""
    opening = secret[:_OPENING_LENGTH]
    return bool(_TOKEN.fullmatch(secret)) and not _ID_OR_PATH.fullmatch(opening) and opening in text


def _without_start_of(secret: str, text: str) -> str:
    """Another token that only begins alike, as all JWTs do, stays."""

    def masked(word: re.Match[str]) -> str:
        start = word[0].rstrip(".")
        return MASK + word[0][len(start) :] if secret.startswith(start) else word[0]

    return re.sub(f"{re.escape(secret[:_OPENING_LENGTH])}{_TOKEN_CHARACTER}*", masked, text, flags=re.ASCII)
