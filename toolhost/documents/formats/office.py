"""What Word, Excel and PowerPoint files share: each is a ZIP archive of XML."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from zipfile import ZipFile

from toolhost.errors import InvalidError, LimitError, ToolhostError
from toolhost.limits import MB

MAX_UNPACKED_BYTES = 100 * MB
_STRICT_NAMESPACE = b"//purl.oclc.org/ooxml/"
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"


@contextmanager
def opened(data: bytes, program: str, ending: str) -> Iterator[io.BytesIO]:
    """The file, for a library to read. Each fails in ways of its own on a damaged one."""
    if data.startswith(_OLE_SIGNATURE):
        raise InvalidError(
            f"is encrypted, or in {program}'s old format. Save it as {ending} without a password."
        )
    is_strict = False
    try:
        with ZipFile(io.BytesIO(data)) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise LimitError(f"unpacks to more than {MAX_UNPACKED_BYTES // MB} MB, so it is not read.")
            is_strict = _STRICT_NAMESPACE in archive.read("_rels/.rels")
        yield io.BytesIO(data)
    except (ToolhostError, MemoryError, RecursionError):
        raise
    except Exception:
        if is_strict:
            raise InvalidError(f"is a Strict Open XML file. Save it as an ordinary {ending} file.") from None
        raise InvalidError(f"is broken, or was not saved by {program} as {ending}.") from None
