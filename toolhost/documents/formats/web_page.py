"""What a reader sees of an HTML page."""

import re

from lxml import etree

from toolhost.documents.formats import plain

_UNSEEN = {"script", "style", "template", "noscript", "svg", "nav"}
_PARAGRAPHS = {"p", "pre", "table", "ul", "ol", "dl", "blockquote", "section", "article", "title", "hr"}
_LINES = {"div", "br", "tr", "li", "dt", "dd", "caption", "figcaption", "summary", "header", "footer"}
_HEADINGS = {f"h{level}": "#" * level + " " for level in range(1, 7)}
_SOFT_HYPHEN = "\xad"
_SPACE = re.compile(r"\s+")


def text_of(data: bytes) -> str:
    parser = etree.HTMLParser(target=_Reader(), encoding="utf-8", huge_tree=True)
    text: str = etree.fromstring(plain.text_of(data).encode() or b" ", parser)
    return text


class _Reader:
    """Takes the parser's events, so no tree is built."""

    def __init__(self) -> None:
        self._parts: list[str] = []
        self._gap = ""
        """What goes before the next text, if any comes."""
        self._prefix = ""
        self._unseen_depth = 0
        self._pre_depth = 0

    def start(self, tag: str, _attributes: object) -> None:
        self._enter(tag, 1)
        if tag in _HEADINGS or tag == "li":
            self._prefix = _HEADINGS.get(tag, "- ")
        elif tag in ("td", "th") and "\n" not in self._gap:
            self._gap = " | "

    def end(self, tag: str) -> None:
        self._enter(tag, -1)
        if tag in _HEADINGS or tag == "li":
            self._prefix = ""

    def data(self, text: str) -> None:
        if self._unseen_depth:
            return
        if self._pre_depth:
            self._write(text)
            return
        text = _SPACE.sub(" ", text)
        if text.startswith(" "):
            self._gap = self._gap or " "
        if words := text.strip():
            self._write(words)
            self._gap = " " if text.endswith(" ") else ""

    def close(self) -> str:
        return "".join(self._parts).replace(_SOFT_HYPHEN, "").strip()

    def _enter(self, tag: str, step: int) -> None:
        self._unseen_depth += step * (tag in _UNSEEN)
        self._pre_depth += step * (tag == "pre")
        if tag in _PARAGRAPHS or tag in _HEADINGS:
            self._gap = "\n\n"
        elif tag in _LINES and "\n" not in self._gap:
            self._gap = "\n"

    def _write(self, text: str) -> None:
        self._parts.append(self._gap + self._prefix + text)
        self._gap = self._prefix = ""
