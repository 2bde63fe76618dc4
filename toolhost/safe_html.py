"""HTML from scripts, models and users, made safe to put in a page."""

import html

import nh3

MAX_TAGS = 20_000
"""The parser's time grows with the square of the depth of nesting."""


def sanitised(untrusted: str) -> str:
    if untrusted.count("<") > MAX_TAGS:
        return html.escape(untrusted)
    return nh3.clean(untrusted, url_schemes={"http", "https", "mailto", "upload"})
