"""Values on their way between Python and a script. What a worker sends is never trusted."""

import json
import math
import re
from typing import Any

from toolhost.errors import LimitError
from toolhost.sandbox.wire import BLOB, LARGE_STRING, Part, WireError

# JSON.stringify escapes lone surrogates and nothing else in this range.
_ESCAPE = re.compile(r"\\\\|(\\ud[89a-f][0-9a-f]{2})", re.IGNORECASE)
_BLOB_IN_JSON = json.dumps(BLOB)


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number


_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), allow_nan=False).encode
_decode = json.JSONDecoder(parse_constant=_finite, parse_float=_finite).decode


def to_parts(value: object) -> list[Part]:
    blobs: list[Part] = []
    text = _encode(_without_blobs(value, blobs))
    return [*blobs, text]


def _without_blobs(value: object, blobs: list[Part]) -> object:
    if isinstance(value, bytes) or (isinstance(value, str) and len(value) >= LARGE_STRING):
        blobs.append(value)
        return {BLOB: len(blobs) - 1}
    if isinstance(value, dict):
        members = {key: _without_blobs(member, blobs) for key, member in value.items()}
        return members | {BLOB: [members[BLOB]]} if BLOB in members else members
    if isinstance(value, list | tuple):
        return [_without_blobs(member, blobs) for member in value]
    return value


def from_json(text: str, max_nesting: int, blobs: list[Part] | None = None) -> Any:
    """Text comes out well-formed: a lone surrogate becomes U+FFFD."""
    if "\\ud" in text or "\\uD" in text:
        text = _ESCAPE.sub(lambda match: "\ufffd" if match[1] else match[0], text)
    try:
        if blobs is not None and (blobs or _BLOB_IN_JSON in text):
            # Each is taken once, so a small message cannot stand for a huge value.
            unused = dict(enumerate(blobs))
            value = json.loads(
                text,
                parse_constant=_finite,
                parse_float=_finite,
                object_hook=lambda found: _resolved(found, unused) if BLOB in found else found,
            )
        else:
            value = _decode(text)
    except RecursionError:
        raise too_deep(max_nesting) from None
    except (ValueError, KeyError, TypeError) as error:
        raise WireError from error
    if len(text) > 2 * max_nesting:
        check_nesting(value, max_nesting)
    return value


def _resolved(found: dict[str, Any], unused: dict[int, Part]) -> object:
    match found[BLOB]:
        case [data]:
            return found | {BLOB: data}
        case index:
            return unused.pop(index)


def check_nesting(value: object, max_nesting: int) -> None:
    level = [value]
    for _ in range(max_nesting + 1):
        containers = [
            item.values() if isinstance(item, dict) else item
            for item in level
            if isinstance(item, dict | list)
        ]
        if not containers:
            return
        level = [member for container in containers for member in container]
    raise too_deep(max_nesting)


def too_deep(max_nesting: int) -> LimitError:
    return LimitError(f"A value is nested more than {max_nesting} levels deep.")
