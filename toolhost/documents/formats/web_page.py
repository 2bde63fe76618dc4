"""What a reader sees of an HTML page."""

from toolhost.documents.formats.markdown import markdown_of
from toolhost.errors import InvalidError
from toolhost.text import decoded

_UNREADABLE = "\ufffd"


def text_of(data: bytes) -> str:
    html = decoded(data, "text/html")
    if "\0" in html or html.count(_UNREADABLE) > data.count(_UNREADABLE.encode()):
        raise InvalidError("is neither UTF-8 text nor in a charset that it names. Save it as UTF-8.")
    return markdown_of(html)
