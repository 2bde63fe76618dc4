"""`[[metadata TEXT]]` in a document labels the text after it, up to the next marker."""

from collections.abc import Iterator
from typing import NamedTuple

_OPENING, _CLOSING = "[[metadata ", "]]"


class Section(NamedTuple):
    metadata: str | None
    text: str


def sections(text: str) -> Iterator[Section]:
    metadata, start = None, 0
    while (opening := text.find(_OPENING, start)) >= 0 and (closing := text.find(_CLOSING, opening)) >= 0:
        yield Section(metadata, text[start:opening])
        metadata, start = text[opening + len(_OPENING) : closing].strip(), closing + len(_CLOSING)
    yield Section(metadata, text[start:])


def without_markers(text: str) -> str:
    return "\n".join(filter(None, (section.text.strip() for section in sections(text))))
