"""A file to attach, as each interface is given it."""

import binascii
import re
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from toolhost.errors import InvalidError, LimitError
from toolhost.text import clip
from toolhost.uploads.attachments import MAX_FILES
from toolhost.uploads.new_file import NewFile

_DATA_URL = re.compile(r"data:[^,]{0,200};base64,", re.IGNORECASE)
_URL_SAFE = bytes.maketrans(b"-_", b"+/")


class EncodedFile(BaseModel):
    model_config = ConfigDict(extra="forbid")

    filename: str = Field(description="Its ending says what kind of file it is.")
    base64: str = Field(description="The content, or a data: URL that holds it.")

    def decoded(self) -> bytes:
        """Strictly, or text that was sent as it is would be taken for other bytes."""
        header = _DATA_URL.match(self.base64)
        digits = self.base64[header.end() if header else 0 :].encode(errors="replace")
        digits = digits.translate(_URL_SAFE, b"\r\n").rstrip(b"=")
        try:
            return binascii.a2b_base64(digits + b"=" * (-len(digits) % 4), strict_mode=True)
        except binascii.Error:
            raise InvalidError(f"The content of {clip(self.filename, 100)} is not base64.") from None


GivenFile = str | PathLike[str] | tuple[str, bytes] | EncodedFile | NewFile
"""A path, or a name with the content."""


def checked_files(given: Iterable[GivenFile], max_bytes: int) -> list[NewFile]:
    listed = [given] if isinstance(given, str | PathLike) else list(given)
    check_count(len(listed))
    files = []
    for one in listed:
        name, data = _name_and_content(one, max_bytes)
        if not data:
            raise InvalidError(f"{clip(name, 100) or 'A file'} is empty.")
        files.append(NewFile.checked(name, data, max_bytes))
    return files


def check_count(count: int) -> None:
    if count > MAX_FILES:
        raise LimitError(f"At most {MAX_FILES} files can be sent at once.")


def _name_and_content(given: GivenFile, max_bytes: int) -> tuple[str, bytes]:
    match given:
        case EncodedFile():
            return given.filename, given.decoded()
        case NewFile():
            return given.filename, given.data
        case (str(name), bytes(data)):
            return name, data
        case str() | PathLike():
            path = Path(given).expanduser()
            try:
                with path.open("rb") as file:
                    data = file.read(max_bytes + 1)
            except OSError as error:
                raise InvalidError(f"{path} cannot be read: {error.strerror}.") from None
            if len(data) > max_bytes:
                raise LimitError(f"{path.name} has more than the {max_bytes:,} bytes that a file may have.")
            return path.name, data
    raise InvalidError('Give each file as a path, or as a pair such as ("notes.txt", b"Hello").')
