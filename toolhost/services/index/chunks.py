"""Cuts a document into fragments."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from semantic_text_splitter import MarkdownSplitter, TextSplitter

from toolhost.errors import LimitError
from toolhost.services.index.markers import Section, sections
from toolhost.services.tokens import count_tokens

MAX_FRAGMENTS = 100_000
_BLANK_LINES = re.compile(r"\n{3,}")
_GAP = re.compile(r"(?<=\s)\S")


def chunks_of(text: str, tokens: int, overlap: int, *, has_headings: bool) -> list[Section]:
    """Each has up to `tokens` of its own, after the words in the last `overlap` of the one before."""
    splitter = (MarkdownSplitter if has_headings else TextSplitter).from_callback(count_tokens, tokens)
    chunks = []
    for metadata, section in sections(text):
        previous = ""
        for piece in _pieces(_BLANK_LINES.sub("\n\n", section), max(50_000, 50 * tokens)):
            for chunk in splitter.chunks(piece):
                chunks.append(Section(metadata, f"{_last_words(previous, overlap)}\n{chunk}".strip()))
                previous = chunk
            if len(chunks) > MAX_FRAGMENTS:
                raise LimitError(
                    f"It makes more than {MAX_FRAGMENTS:,} fragments. Split it, or raise the chunk size."
                )
    return chunks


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
