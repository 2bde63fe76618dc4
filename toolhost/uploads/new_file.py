import hashlib
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Self
from urllib.parse import unquote_to_bytes

from toolhost.base64_text import lenient_base64
from toolhost.errors import InvalidError, LimitError
from toolhost.forum.short_url import EXTENSION, short_url_of

MAX_FILENAME_LENGTH = 255

_DATA_URL = re.compile(r"\s*data:([^,]*),", re.IGNORECASE)
_UNPRINTABLE = re.compile("[\0-\x1f\x7f\ud800-\udfff]")


@dataclass(frozen=True)
class NewFile:
    """A file that is fit to be stored."""

    filename: str
    data: bytes

    @classmethod
    def checked(cls, path: str, content: str | bytes, max_bytes: int) -> Self:
        """`content` is the bytes, their base64, or a data: URL. Folders in `path` are dropped."""
        filename = _UNPRINTABLE.sub("", path).replace("\\", "/").rpartition("/")[2].strip()
        if not filename.strip("."):
            raise InvalidError("The file needs a name, such as chart.png.")
        if len(filename) > MAX_FILENAME_LENGTH:
            raise InvalidError(f"The file's name is longer than {MAX_FILENAME_LENGTH} characters.")
        data = _decoded(content) if isinstance(content, str) else content
        if not data:
            raise InvalidError(f"{filename} is empty: give its content as base64 or as a Uint8Array.")
        if len(data) > max_bytes:
            raise LimitError(f"{filename} has {len(data):,} bytes; an upload may have {max_bytes:,}.")
        return cls(filename, data)

    @cached_property
    def sha1(self) -> str:
        return hashlib.sha1(self.data).hexdigest()

    @property
    def short_url(self) -> str:
        extension = re.search(rf"\.({EXTENSION})$", self.filename)
        return short_url_of(self.sha1, extension[1].lower() if extension else "")


def _decoded(text: str) -> bytes:
    data_url = _DATA_URL.match(text)
    if data_url is None:
        return lenient_base64(text)
    body = unquote_to_bytes(text[data_url.end() :].encode(errors="replace"))
    return lenient_base64(body.decode("latin-1")) if data_url[1].lower().endswith(";base64") else body
