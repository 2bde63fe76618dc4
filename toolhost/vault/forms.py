"""The shapes in which a secret turns up in text. Masking and the check of outbound requests share them."""

import base64
import html
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from urllib.parse import quote

from toolhost.vault.compound import SENSITIVE_NAME, pieces_of

MASK = "REDACTED"
"""Valid as it is in a URL, a header, Markdown and base64, because a replay runs the script on it."""

# Anything shorter is part of too much ordinary text.
MIN_SECRET_LENGTH = 4
MIN_FIELD_LENGTH = 6
_MIN_ENCODED_LENGTH = 6

_NEVER_ESCAPED = re.compile(r"[A-Za-z0-9_.-]+")
_PERCENT_ESCAPE = re.compile("%[0-9A-F]{2}")
# What these leave alone: most servers; encodeURIComponent; encodeURI; a parsed URL's path; its query.
_URL_SAFE = ("", "/", "!*'()", "!*'();/?:@&=+$,#", "!*'();/:@&=+$,%[]|", "!*();/?:@&=+$,%[]|^`{}\\")
_LINE_BREAK = re.compile(r"\r\n?|\n")
_PART_NAME = {ord(character): quote(character) for character in '"\r\n'}
_PEM = re.compile(r"\s*(-----BEGIN [A-Z ]+-----)[^-]+(-----END [A-Z ]+-----)(?:\s|\\n)*")
_JWK_LABELS = ("kty", "crv", "alg", "use", "key_ops")
_HTML_SAFE_JSON = {ord(character): f"\\u{ord(character):04x}" for character in "<>&"}


@dataclass(frozen=True)
class Forms:
    literal: frozenset[str]
    base64: frozenset[str]
    """What stands in the base64 of any text that holds the value."""

    def occur_in(self, text: str) -> bool:
        return any(form in text for form in self.literal) or bool(cores_in(text, self.base64))


def cores_in(text: str, cores: Iterable[str]) -> list[str]:
    """MIME, PEM and Ruby break base64 into lines, and JSON text then escapes the breaks."""
    for line_break in ("\r", "\n", "\\r", "\\n"):
        # One character is looked for many times quicker than two.
        text = text.replace(line_break, "") if line_break[0] in text else text
    return [core for core in cores if core in text]


@dataclass(frozen=True)
class SecretParts:
    values: frozenset[str]
    """The secret and, if it is JSON, its fields."""
    stand_in: str
    """What replaces the whole secret. JSON and PEM keep their shape, so that a replay can parse them."""
    pieces: frozenset[str] = frozenset()
    """The parts of those values that are compound, such as the token in a URL."""

    @property
    def all(self) -> frozenset[str]:
        return self.values | self.pieces


def parts_of(secret: str) -> SecretParts:
    values = {value for value in (secret, secret.strip()) if len(value) >= MIN_SECRET_LENGTH}
    fields: set[str] = set()
    try:
        outline = _outline(json.loads(secret), "", fields) if secret.lstrip()[:1] in ("{", "[") else None
    except (ValueError, RecursionError):
        outline, fields = None, set()
    pieces = {piece for value in (values if outline is None else fields) for piece in pieces_of(value)}
    values |= fields
    return SecretParts(
        frozenset(values),
        json.dumps(outline) if fields else _mask_for(secret),
        frozenset(piece for piece in pieces - values if len(piece) >= MIN_SECRET_LENGTH),
    )


def _outline(value: object, name: str, fields: set[str]) -> object:
    if isinstance(value, dict):
        fields.update(filter(_looks_random, value))
        # These say what kind of key a JWK is, which a replayed script must know too.
        labels = {key: value[key] for key in _JWK_LABELS if key in value} if "kty" in value else {}
        return labels | {
            MASK if _looks_random(key) else key: _outline(item, key, fields)
            for key, item in value.items()
            if key not in labels
        }
    if isinstance(value, list):
        return [_outline(item, name, fields) for item in value]
    shortest = MIN_SECRET_LENGTH if SENSITIVE_NAME.search(name) else MIN_FIELD_LENGTH
    if value is None or isinstance(value, bool) or len(str(value)) < shortest:
        return value
    fields.add(str(value))
    return _mask_for(str(value))


def _mask_for(value: str) -> str:
    pem = _PEM.fullmatch(value)
    return f"{pem[1]}\n{MASK}\n{pem[2]}" if pem else MASK


def _looks_random(key: str) -> bool:
    """A JSON secret may map tokens to names, instead of names to tokens."""
    return any(not word.isalpha() for word in re.findall("[A-Za-z0-9]{12,}", key))


def forms_of(value: str) -> Forms:
    raw = value.encode(errors="replace")
    literal = {value, raw.hex(), raw.hex().upper()}
    if not _NEVER_ESCAPED.fullmatch(value):
        literal.update(_url_escaped(raw), _json_escaped(value), _html_escaped(value), _in_multipart(value))
    cores = {core for core in _base64_cores(raw) if len(core) >= _MIN_ENCODED_LENGTH}
    for core in cores:
        literal.update({quote(core, safe=""), core.replace("/", "\\/")} - {core})
    url_safe = {core.replace("+", "-").replace("/", "_") for core in cores}
    return Forms(frozenset(literal), frozenset(cores | url_safe))


def _url_escaped(raw: bytes) -> Iterator[str]:
    strict = quote(raw, safe="")
    in_a_form = quote(raw, safe="*").replace("~", "%7E")
    for escaped in {in_a_form, *(quote(raw, safe=safe) for safe in _URL_SAFE)}:
        yield escaped
        yield escaped.replace("%20", "+")
    yield _PERCENT_ESCAPE.sub(lambda escape: escape[0].lower(), strict)
    yield quote(strict, safe="")


def _json_escaped(value: str) -> Iterator[str]:
    for ascii_only in (True, False):
        escaped = json.dumps(value, ensure_ascii=ascii_only)[1:-1]
        yield from (escaped, escaped.replace("/", "\\/"), escaped.translate(_HTML_SAFE_JSON))
        yield json.dumps(escaped, ensure_ascii=ascii_only)[1:-1]


def _html_escaped(value: str) -> Iterator[str]:
    yield html.escape(value, quote=False)
    for apostrophe in ("'", "&#x27;", "&#39;", "&#039;", "&apos;"):
        escaped = html.escape(value).replace("&#x27;", apostrophe)
        yield from (escaped, escaped.replace("&quot;", "&#34;"))


def _in_multipart(value: str) -> Iterator[str]:
    """As a field's value, as its name, and as a file's name."""
    with_crlf = _LINE_BREAK.sub("\r\n", value)
    yield from (with_crlf, with_crlf.translate(_PART_NAME), value.translate(_PART_NAME))


def _base64_cores(raw: bytes) -> Iterator[str]:
    """For each place in a group of three bytes, the characters that depend on `raw` alone."""
    for offset in range(3):
        encoded = base64.b64encode(bytes(offset) + raw).decode()
        yield encoded[(offset * 8 + 5) // 6 : (offset + len(raw)) * 8 // 6]
    if len(raw) < _MIN_ENCODED_LENGTH:
        yield base64.b64encode(raw).decode()
