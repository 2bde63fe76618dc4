"""Markdown to safe HTML, and HTML to plain text."""

import html

import nh3
from markdown_it import MarkdownIt

from toolhost.safe_html import sanitised
from toolhost.text import storable

MAX_TEXT_LENGTH = 150_000


class _Markdown(MarkdownIt):
    def normalizeLink(self, url: str) -> str:  # noqa: N802
        # Imported late, as its package loads the file store.
        from toolhost.services.uploads.short_url import SCHEME, served_path

        return (url.startswith(SCHEME) and served_path(url)) or super().normalizeLink(url)


_MARKDOWN = _Markdown("commonmark", {"breaks": True}).enable(["table", "strikethrough"])


def cook(raw: str) -> str:
    return sanitised(_MARKDOWN.render(storable(raw))).strip()


def plain_text(markup: str) -> str:
    return " ".join(html.unescape(nh3.clean(storable(markup), tags=set())).split())
