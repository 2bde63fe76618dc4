"""Keys that are written in a script. Their fingerprints tell nothing that the script does not."""

import json
import re
from contextlib import suppress
from functools import lru_cache

from toolhost.bindings.subtle.keyring import bytes_of_text, text_of_bytes

_LEAST_BYTES = 16
"""A shorter key may come from a secret, and be in the script by chance."""
_SEPARATORS = re.compile(r"\\[nr]|[^A-Za-z0-9]")


def private_part(material: bytes) -> bytes:
    """The other fields of a JWK may come from anywhere."""
    with suppress(ValueError, TypeError, AttributeError, RecursionError):
        jwk = json.loads(material)
        return bytes_of_text(jwk.get("d") or jwk.get("k"))
    return material


def is_written_in(script: str, key: bytes) -> bool:
    """As text, or as hex or base64 in any number of pieces."""
    if len(key) < _LEAST_BYTES:
        return False
    spellings = (key.hex(), key.hex().upper(), _SEPARATORS.sub("", text_of_bytes(key)))
    return key in script.encode(errors="replace") or any(
        len(spelling) >= _LEAST_BYTES and spelling in _joined(script) for spelling in spellings
    )


@lru_cache(maxsize=8)
def _joined(script: str) -> str:
    return _SEPARATORS.sub("", script)
