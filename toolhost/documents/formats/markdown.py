"""HTML as Markdown: the words, headings, lists, tables and links that a reader sees."""

import re
import textwrap
from contextlib import suppress
from typing import Any
from urllib.parse import urljoin

from bs4 import BeautifulSoup, Tag
from markdownify import ATX, MarkdownConverter

from toolhost.documents.formats.numerals import numeral

_UNSEEN = ["script", "style", "template", "noscript", "svg", "nav"]
# Marks of emphasis would split the words that search looks for.
_ONLY_TEXT = ["b", "strong", "i", "em"]
# The converter would run the text of one into that of the next.
_BLOCKS = ["title", "summary", "details", "header", "footer", "main", "aside", "address", "option", "legend"]
_SOFT_HYPHEN = "\xad"
_NO_ADDRESS = re.compile(r"\s*(#|javascript:|data:|$)", re.IGNORECASE)
_NUMBER = "data-toolhost-number"
MAX_DEPTH = 128


def markdown_of(html: str) -> str:
    page = _ShallowPage(html, "lxml", huge_tree=True)
    base = page.find("base", href=True)
    for tag in page.find_all(True):
        if tag.name in _UNSEEN:
            tag.name = "script"
        elif tag.name in _BLOCKS:
            tag.name = "div"
        elif tag.name == "ol":
            _number_items(tag)
        elif tag.name == "a":
            tag.attrs = _address(str(tag.get("href", "")), str(base["href"]) if base else "")
    converter = _Converter(
        heading_style=ATX,
        strip=_ONLY_TEXT,
        escape_asterisks=False,
        escape_underscores=False,
        table_infer_header=True,
        wrap=True,
        wrap_width=None,
    )
    return converter.convert_soup(page).replace(_SOFT_HYPHEN, "").strip()


def _address(href: str, base: str) -> dict[str, Any]:
    if _NO_ADDRESS.match(href):
        return {}
    with suppress(ValueError):
        href = urljoin(base, href.strip())
    return {"href": href.replace(" ", "%20")}


def _number_items(numbered: Tag) -> None:
    items = numbered.find_all("li", recursive=False)
    step = -1 if numbered.has_attr("reversed") else 1
    number = _integer(numbered.get("start"), len(items) if step < 0 else 1)
    for item in items:
        number = _integer(item.get("value"), number)
        item[_NUMBER] = numeral(number, str(numbered.get("type")))
        number += step


def _integer(text: object, otherwise: int) -> int:
    try:
        return int(str(text))
    except ValueError:
        return otherwise


class _ShallowPage(BeautifulSoup):
    """Unclosed tags nest without end, and converting takes time for each level. Browsers limit it too."""

    def handle_starttag(self, *args: Any, **kwargs: Any) -> Tag | None:
        if len(self.tagStack) > MAX_DEPTH:
            # Many at once, so that the links and lists that follow have room to stay whole.
            for tag in reversed(self.tagStack[MAX_DEPTH // 2 :]):
                self.handle_endtag(tag.name, tag.prefix)
        return super().handle_starttag(*args, **kwargs)


class _Converter(MarkdownConverter):
    def convert_li(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        """The library knows no `value`, `type` or `reversed`, and counts the whole list for each item."""
        marker = f"{el[_NUMBER]}. " if el.has_attr(_NUMBER) else "- "
        indented = textwrap.indent(text.strip(), " " * len(marker)).lstrip()
        return f"{marker}{indented}\n" if indented else ""

    def convert_img(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return str(el.get("alt", ""))
