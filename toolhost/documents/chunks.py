"""Cuts a document into fragments."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from semantic_text_splitter import MarkdownSplitter, TextSplitter

from toolhost.documents.markers import sections
from toolhost.documents.outline import Outline, Passage
from toolhost.errors import LimitError
from toolhost.models.tokens import count_tokens

MAX_FRAGMENTS = 100_000
_BLANK_LINES = re.compile(r"\n{3,}")
_GAP = re.compile(r"(?<=\s)\S")


class Chunk(NamedTuple):
    metadata: str | None
    label: str
    """The headings above it: "Warranty" alone does not say of which product."""
    body: str
    """What is embedded. With the label, all the fragments of a chapter would look alike."""

    @property
    def text(self) -> str:
        return self.label + self.body


def chunks_of(text: str, tokens: int, overlap: int, *, has_headings: bool) -> list[Chunk]:
    """Each has up to `tokens`, besides the words in the last `overlap` of the one before.

    A heading starts a new one, since a fragment on several subjects is close to a question on none.
    """
    chunks, outline = [], Outline()
    kind = MarkdownSplitter if has_headings else TextSplitter
    for metadata, section in sections(text):
        tidy = _BLANK_LINES.sub("\n\n", section)
        for passage in outline.passages(tidy) if has_headings else [Passage((), (), tidy)]:
            for label, body in _cut(passage, tokens, overlap, kind):
                chunks.append(Chunk(metadata, label, body))
                if len(chunks) > MAX_FRAGMENTS:
                    raise LimitError(
                        f"It makes more than {MAX_FRAGMENTS:,} fragments. Split it, or raise the chunk size."
                    )
    return chunks


def _cut(
    passage: Passage, tokens: int, overlap: int, kind: type[MarkdownSplitter | TextSplitter]
) -> Iterator[tuple[str, str]]:
    """Each chunk's label and body."""
    label, later = _label(passage.above, tokens), _label(passage.headings, tokens)
    splitter = kind.from_callback(count_tokens, tokens - max(count_tokens(label), count_tokens(later)))
    pieces = _pieces(passage.text, max(50_000, 50 * tokens))
    bodies = (body for piece in pieces for body in splitter.chunks(piece))
    opening, lead = list(islice(bodies, 2)), ""
    # The splitter parts a heading from a long text. There is room for it, as for any later label.
    if len(opening) == 2 and f"{label}{opening[0]}".split() == later.split():
        lead = opening.pop(0)
    for body in chain(opening, bodies):
        yield label, f"{lead}\n{body}".strip()
        label, lead = later, _last_words(body, overlap)


def _label(headings: tuple[str, ...], tokens: int) -> str:
    """The innermost headings that fit in a quarter of a fragment."""
    labels = ("".join(f"{line}\n" for line in headings[start:]) for start in range(len(headings)))
    return next(
        (label for label in labels if len(label) < 2 * tokens and 4 * count_tokens(label) <= tokens), ""
    )


def _pieces(text: str, length: int) -> Iterator[str]:
    """The splitter's time grows faster than its input, so a long text goes to it in parts."""
    start = 0
    while len(text) - start > length:
        cuts = (text.rfind(gap, start + length // 2, start + length) for gap in ("\n#", "\n\n", "\n", " "))
        end = next((cut for cut in cuts if cut >= 0), start + length)
        yield text[start:end]
        start = end
    yield text[start:]


def _last_words(text: str, tokens: int) -> str:
    starts = [gap.start() for gap in _GAP.finditer(text, max(0, len(text) - 20 * tokens))]
    first = bisect_left(starts, True, key=lambda start: count_tokens(text[start:]) <= tokens)
    return text[starts[first] :] if first < len(starts) else ""
