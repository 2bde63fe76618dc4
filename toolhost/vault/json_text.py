"""Keeps JSON text whole under masking, so that a recorded body, an upload or a result still parses."""

import json
import re
from itertools import count

from toolhost.vault.forms import MASK

_STRING = r'"(?:[^"\\]++|\\.)*+"'
_TOKEN = re.compile(rf"(?P<key>{_STRING})(?=\s*:)|{_STRING}|(?P<bare>[\w.+-]+)|[{{}}]")
_OPENING = re.compile(r"\ufeff?\s*[{\[]")


def still_json(original: str, masked: str) -> str:
    """If `original` is JSON, a masked number gets quotes, and keys that have become one are numbered."""
    if masked.strip() == MASK or not _is_json(original):
        return masked
    objects: list[tuple[set[str], count[int]]] = []

    def mended(token: re.Match[str]) -> str:
        text = token[0]
        if text == "{":
            objects.append((set(), count(2)))
        elif text == "}" and objects:
            objects.pop()
        elif MASK in text and token["bare"]:
            return f'"{MASK}"'
        elif MASK in text and token["key"] and objects:
            taken, numbers = objects[-1]
            while text in taken:
                text = f'{token[0][:-1]}_{next(numbers)}"'
            taken.add(text)
        return text

    return _TOKEN.sub(mended, masked)


def _is_json(text: str) -> bool:
    """An object or an array, or one on each line."""
    if not _OPENING.match(text):
        return False
    text = text.removeprefix("\ufeff")
    return _parses(text) or all(_parses(line) for line in text.split("\n") if line.strip())


def _parses(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True
