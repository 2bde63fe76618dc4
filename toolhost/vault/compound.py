"""The parts of a secret such as a webhook's URL or `user:key`, which a server may quote one at a time."""

import base64
import re
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote

_URL = re.compile(
    r"(?:jdbc:)?[a-z][a-z0-9+.-]*://(?:(?P<login>[^/\s]*)@)?[^/?#;\s]*(?P<rest>.*)", re.I | re.S
)
_WEB_URL = re.compile(r"https?://(?P<authority>[^/?#]*+)(?P<path>[^?#\s]*+)(?P<query>\S*)", re.I)
_PAIR = re.compile(r"[^\s:]*:(\S+)")
_SETTING = re.compile(r"(?<![\w-])([\w-]++)=([^;&\s]+)")
SENSITIVE_NAME = re.compile("pass|pwd|pin|secret|key|token", re.IGNORECASE)
# A slash divides only a URL: elsewhere it is mostly a digit of base64.
_BETWEEN_PARTS = re.compile(r"[\s:;,|&=@]+")
_BETWEEN_URL_PARTS = re.compile(r"[\s:;,|&=@/?#]+")
_SHORTEST_PASSWORD = 6
_SHORTEST_TOKEN = 8
_SHORTEST_PATH = 13
"""Longer than the usual root of an API, such as /rest/api/3."""


def pieces_of(secret: str) -> set[str]:
    """Those that stand where a password does or look like a token. A host, `api` or `v2` is no secret."""
    secret = secret.strip()
    # A key's lines are no use alone, and share their text with its public half.
    if "-----BEGIN" in secret:
        return set()
    if url := _URL.fullmatch(secret):
        login = url["login"] or ""
        found = {*_passwords(login, url["rest"]), *_tokens(_BETWEEN_URL_PARTS, f"{login} {url['rest']}")}
        found.update(_secret_path(secret, found))
        return found | {unquote(piece) for piece in found}
    if secret.startswith("Basic "):
        with suppress(ValueError):
            login = base64.b64decode(secret[6:], validate=True).decode()
            return {secret[6:], *_passwords(login, ""), *_tokens(_BETWEEN_PARTS, login)}
    return {*_passwords(secret, secret), *_tokens(_BETWEEN_PARTS, secret)}


def _secret_path(url: str, found: set[str]) -> Iterator[str]:
    """A webhook's token may read like a word. Unless it was found, the whole path stands for it."""
    if parts := _WEB_URL.fullmatch(url):
        path = parts["path"].rstrip("/")
        places = parts["authority"], path.rpartition("/")[2], parts["query"]
        if len(path) >= _SHORTEST_PATH and not any(piece in place for piece in found for place in places):
            yield path


def _passwords(login: str, settings: str) -> Iterator[str]:
    found = [value for name, value in _SETTING.findall(settings) if SENSITIVE_NAME.search(name)]
    if pair := _PAIR.fullmatch(login):
        found.append(pair[1])
    return (password for password in found if len(password) >= _SHORTEST_PASSWORD)


def _tokens(separator: re.Pattern[str], text: str) -> Iterator[str]:
    for piece in separator.split(text):
        if len(piece) >= _SHORTEST_TOKEN and any(map(_is_no_word, re.findall("[A-Za-z0-9]+", piece))):
            yield piece


def _is_no_word(run: str) -> bool:
    """Nor a year, a port or a version."""
    return len(run) >= (16 if run.isalpha() else 8 if run.isdigit() else 4)
