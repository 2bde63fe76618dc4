"""Follows a text's Markdown headings."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_LANDMARK = re.compile(
    r"^(?:(?P<marks>#{1,6})[ \t]+\S.*| {0,3}(?P<fence>`{3,}+(?!.*`)|~{3,}+).*)", re.MULTILINE
)


class Passage(NamedTuple):
    above: tuple[str, ...]
    """The headings that it stands under and does not have itself, outermost first."""
    headings: tuple[str, ...]
    """All that are in force at its end."""
    text: str


class Outline:
    """Remembers the headings from one part of a document to the next."""

    def __init__(self) -> None:
        self._headings: dict[int, str] = {}

    def passages(self, text: str) -> Iterator[Passage]:
        """Each runs to the next heading. A heading with no text of its own joins the one after it."""
        start = body = 0
        above = self._headings
        for heading in _headings_in(text):
            if text[body : heading.start()].strip():
                yield self._passage(above, text[start : heading.start()])
                start, above = heading.start(), self._headings
            level, body = len(heading["marks"]), heading.end()
            above = _outside(level, above)
            self._headings = _outside(level, self._headings) | {level: heading[0].strip()}
        yield self._passage(above, text[start:])

    def _passage(self, above: dict[int, str], text: str) -> Passage:
        return Passage(tuple(above.values()), tuple(self._headings.values()), text)


def _outside(level: int, headings: dict[int, str]) -> dict[int, str]:
    return {outer: line for outer, line in headings.items() if outer < level}


def _headings_in(text: str) -> Iterator[re.Match[str]]:
    """Not the comments of a code block."""
    fence = ""
    for line in _LANDMARK.finditer(text):
        if line["marks"]:
            if not fence:
                yield line
        elif not fence:
            fence = line["fence"]
        elif line["fence"].startswith(fence):
            fence = ""
