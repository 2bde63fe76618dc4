"""What a reader sees of an HTML page."""

from toolhost.documents.formats import plain
from toolhost.documents.formats.markdown import markdown_of


def text_of(data: bytes) -> str:
    return markdown_of(plain.text_of(data))
