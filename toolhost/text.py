"""Text that every database, page and model accepts."""

import re

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def storable(text: str) -> str:
    """Replaces NUL and lone surrogates, which PostgreSQL and UTF-8 refuse, with U+FFFD."""
    if text.isascii() and "\0" not in text:
        return text
    return _UNSTORABLE.sub("\ufffd", text)


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"
