import html

import pytest

from toolhost.forum.markup import cook
from toolhost.safe_html import sanitised

BLOCKS = "<p>x" * 3000


@pytest.mark.parametrize(
    "left_open",
    [
        "".join(f"<b id={number}>" for number in range(1000)),
        "".join(f"<B id={number}><!--</b>-->" for number in range(1000)),
        f'<a title="{"x" * 10_000}">',
        f'<a title="></a>{"x" * 10_000}">',
        f'<a title="<i>{"x" * 10_000}</i>">',
    ],
    ids=range(5),
)
def test_html_that_a_parser_would_multiply_is_shown_as_text(left_open):
    markup = f"<div>{left_open}</div>{BLOCKS}"
    assert sanitised(markup) == html.escape(markup)


def test_long_ordinary_html_with_a_slip_in_it_stays_html():
    item = '<li><a href="https://example.com/?a=1&amp;b"><b>One <i>two</i></b><br><img src=a.png></a></li>'
    assert sanitised(f"<b>Links<ul>{item * 1000}</ul>").count("<li><a href") == 1000


def test_markdown_that_would_multiply_is_shown_as_written():
    tables = ("|a" * 250 + "\n" + "|-" * 250 + "\n" + "<\n" * 250 + "\n") * 90
    assert cook(tables) == f"<pre>{html.escape(tables)}</pre>"
