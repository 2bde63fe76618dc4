"""Markdown to safe HTML, and HTML to plain text."""

import html
from time import thread_time

import nh3
from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

from toolhost.safe_html import MAX_TAGS, sanitised
from toolhost.text import storable

MAX_TEXT_LENGTH = 150_000
MAX_CPU_SECONDS = 1
"""The longest ordinary post takes a third of this."""
MAX_TOKENS = 2 * MAX_TAGS
"""Short rows are filled up with empty cells, so a small table can make very many."""


class _TooCostlyError(Exception):
    pass


class _Markdown(MarkdownIt):
    def normalizeLink(self, url: str) -> str:  # noqa: N802
        # Imported late, as its package loads the file store.
        from toolhost.forum.short_url import SCHEME, served_path

        return (url.startswith(SCHEME) and served_path(url)) or super().normalizeLink(url)


_MARKDOWN = _Markdown("commonmark", {"breaks": True}).enable(["table", "strikethrough"])


def _check_cost(state: StateBlock | StateInline, *_: object) -> bool:
    """A rule that never matches. It comes first, so the parser calls it at every step."""
    if len(state.tokens) > MAX_TOKENS or thread_time() > state.env["cpu_deadline"]:
        raise _TooCostlyError
    return False


_MARKDOWN.block.ruler.before("table", "cost", _check_cost)
_MARKDOWN.inline.ruler.before("text", "cost", _check_cost)


def cook(raw: str) -> str:
    """A text that is too costly to format is shown as it was written."""
    text = storable(raw)
    try:
        markup = _MARKDOWN.render(text, {"cpu_deadline": thread_time() + MAX_CPU_SECONDS})
    except _TooCostlyError:
        markup = None
    if markup is None or markup.count("<") > MAX_TAGS:
        return f"<pre>{html.escape(text)}</pre>"
    return sanitised(markup).strip()


def plain_text(markup: str) -> str:
    return " ".join(html.unescape(nh3.clean(storable(markup), tags=set())).split())
