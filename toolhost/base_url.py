"""An address that paths are added to: of a site, a model server or an API."""

from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator
from pydantic_core import Url

MAX_LENGTH = 2083


def _tidied(text: str) -> str:
    try:
        url = str(Url(text))
    except ValueError:
        url = ""
    parts = urlsplit(url)
    # The parser would drop a tab or a line break in silence.
    if parts.scheme not in ("http", "https") or parts.port == 0 or not text.strip().isprintable():
        raise ValueError("must be a URL such as https://example.com or http://localhost:11434/v1")
    if "@" in parts.netloc or "?" in url or "#" in url:
        raise ValueError("must have no user name, password, query or fragment; a key belongs in a secret")
    if len(text) > MAX_LENGTH:
        raise ValueError(f"must have at most {MAX_LENGTH} characters")
    return url.rstrip("/")


BaseUrl = Annotated[str, AfterValidator(_tidied)]
"""Spelled as a browser would, with no slash at its end."""
