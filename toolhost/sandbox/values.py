"""Values on their way between Python and a script. What a worker sends is never trusted."""

import json
import math
import re
from dataclasses import dataclass
from itertools import chain
from typing import Any

from toolhost.errors import LimitError
from toolhost.sandbox.wire import BLOB, LARGE_STRING, Part, WireError

# JSON.stringify escapes lone surrogates and nothing else in this range.
_ESCAPE = re.compile(r"\\\\|(\\ud[89a-f][0-9a-f]{2})", re.IGNORECASE)
_BLOB_IN_JSON = json.dumps(BLOB)
_CONTAINERS = (dict, list)


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number


_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), allow_nan=False).encode
_decode = json.JSONDecoder(parse_constant=_finite, parse_float=_finite).decode


@dataclass(frozen=True)
class Encoded:
    """Pure JSON, with its text. Searching the text is many times quicker than walking a table of rows."""

    value: object
    text: str


def with_text(value: object) -> object:
    """As it is, if it holds bytes or a lone surrogate."""
    try:
        text = _encode(value)
        text.encode()
    except (TypeError, ValueError):
        return value
    return Encoded(value, text)


def to_parts(message: object) -> list[Part]:
    match message:
        case (Encoded(text=text),) if not _may_hold_a_blob(text):
            return [f"[{text}]"]
    blobs: list[Part] = []
    text = _encode(_without_blobs(message, blobs))
    return [*blobs, text]


def _may_hold_a_blob(text: str) -> bool:
    """A large string covers a whole stretch of half its size, in which no string starts or ends."""
    if "\\" in text:
        if _BLOB_IN_JSON in text:
            return True
        text = text.replace("\\\\", "  ").replace('\\"', "  ")
    stretch = LARGE_STRING // 2
    return any(text.find('"', end - stretch, end) < 0 for end in range(stretch, len(text), stretch))


def _without_blobs(value: object, blobs: list[Part]) -> object:
    if isinstance(value, bytes) or (isinstance(value, str) and len(value) >= LARGE_STRING):
        blobs.append(value)
        return {BLOB: len(blobs) - 1}
    if isinstance(value, dict):
        members = {key: _without_blobs(member, blobs) for key, member in value.items()}
        return members | {BLOB: [members[BLOB]]} if BLOB in members else members
    if isinstance(value, list | tuple):
        return [_without_blobs(member, blobs) for member in value]
    return _without_blobs(value.value, blobs) if isinstance(value, Encoded) else value


def from_json(text: str, max_nesting: int, blobs: list[Part] | None = None) -> Any:
    """Text comes out well-formed: a lone surrogate becomes U+FFFD."""
    # One character is found many times quicker than three.
    if "\\" in text and ("\\ud" in text or "\\uD" in text):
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
        # The last level is the largest, and this looks at it without a step of Python for each item.
        if not any(issubclass(kind, _CONTAINERS) for kind in set(map(type, level))):
            return
        containers = (
            item.values() if isinstance(item, dict) else item
            for item in level
            if isinstance(item, _CONTAINERS)
        )
        level = list(chain.from_iterable(containers))
    raise too_deep(max_nesting)


def too_deep(max_nesting: int) -> LimitError:
    return LimitError(f"A value is nested more than {max_nesting} levels deep.")
