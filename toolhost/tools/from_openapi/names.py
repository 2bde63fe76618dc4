"""Names that a model, a script and a person can all use."""

import re
import unicodedata
from collections.abc import Container
from itertools import count

MAX_LENGTH = 56


def identifier(text: str) -> str:
    """Empty if the text has no Latin letter or digit."""
    plain = unicodedata.normalize("NFKD", text[:500]).encode("ascii", "ignore").decode()
    return "_".join(re.findall("[A-Za-z0-9]+", plain))[:MAX_LENGTH].rstrip("_")


def snake_case(text: str) -> str:
    return identifier(re.sub("(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", "_", text[:500])).lower()


def unused(name: str, taken: Container[str]) -> str:
    numbered = (f"{name}_{number}" for number in count(2))
    return next(one for one in numbered if one not in taken) if name in taken else name
