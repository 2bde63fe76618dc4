"""Markdown to safe HTML, and HTML to plain text."""

import html
from functools import cache

import nh3
from markdown_it import MarkdownIt

from toolhost.services.uploads.short_url import SCHEME, served_path
from toolhost.text import storable


@cache
def _markdown() -> MarkdownIt:
    return MarkdownIt("commonmark", {"breaks": True}).enable(["table", "strikethrough"])


def _resolve_upload(_tag: str, attribute: str, value: str) -> str | None:
    return served_path(value) if attribute in ("href", "src") and value.startswith(SCHEME) else value


def cook(raw: str) -> str:
    return nh3.clean(
        _markdown().render(storable(raw)),
        url_schemes={"http", "https", "mailto", "upload"},
        attribute_filter=_resolve_upload,
        link_rel="noopener nofollow ugc",
    ).strip()


def plain_text(markup: str) -> str:
    return " ".join(html.unescape(nh3.clean(storable(markup), tags=set())).split())
