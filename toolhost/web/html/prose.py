"""Text from users, scripts and models as HTML that loads nothing from another host."""

import html
import re

from flask import request, url_for

from toolhost.forum.markup import cook
from toolhost.forum.short_url import ROUTE, SCHEME, sha1_of
from toolhost.forum.stray_tags import escape_unknown_tags
from toolhost.safe_html import sanitised

# The sanitiser writes every tag in this one form.
_IMAGE = re.compile(r'<img(?: [\w-]+="[^"]*")*>')
_ATTRIBUTE = re.compile(r' ([\w-]+)="([^"]*)"')


def markdown(text: str) -> str:
    return own_images(cook(text))


def answer_html(text: str) -> str:
    return markdown(escape_unknown_tags(text))


def own_images(sanitised_html: str) -> str:
    """Uploads are drawn. Any other image becomes a link, as loading it would tell its host who reads."""
    changed, images = _IMAGE.subn(_drawn_or_linked, sanitised_html)
    return sanitised(changed) if images else sanitised_html


def upload_path(url: str) -> str | None:
    """Where this page gets an image, given its short URL or our address for it under any host name."""
    _, marker, name = url.rpartition(SCHEME if url.startswith(SCHEME) else ROUTE)
    endpoint = "chat.pages.image" if "chat" in request.blueprints else "panel.images.show"
    return url_for(endpoint, name=name) if marker and sha1_of(name) else None


def _drawn_or_linked(image: re.Match[str]) -> str:
    attributes = dict(_ATTRIBUTE.findall(image[0]))
    # Discourse writes an image's size after a bar.
    source, label = attributes.get("src", ""), attributes.get("alt", "").partition("|")[0]
    if path := upload_path(html.unescape(source)):
        return f'<img src="{path}" alt="{label or "Image"}">'
    return f'<a href="{source}">Image: {label or source}</a>' if source else label
