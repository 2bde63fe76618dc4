"""The body of a Word document, with tracked changes accepted."""

import io
import re
import zlib
from collections.abc import Iterator
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

import docx
from docx.oxml.ns import qn
from lxml.etree import LxmlError

from toolhost.errors import InvalidError, LimitError
from toolhost.limits import MB

MAX_UNPACKED_BYTES = 100 * MB
MAX_STYLE_DEPTH = 10
_STRICT_NAMESPACE = b"//purl.oclc.org/ooxml/"
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
_HEADING_STYLE = re.compile(r"Heading ([1-6])")
_PARAGRAPH, _TABLE, _ROW, _CELL, _RUN = map(qn, ("w:p", "w:tbl", "w:tr", "w:tc", "w:r"))
# Text that was moved away, and the second copy of a text box that Word keeps for older programs.
_UNSEEN = {qn("w:moveFrom"), "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"}


def text_of(data: bytes) -> str:
    if data.startswith(_OLE_SIGNATURE):
        raise InvalidError("is encrypted, or in Word's old format. Save it as .docx without a password.")
    try:
        document = docx.Document(_unpacked(data))
        marks = _heading_marks(document.styles)
        return "\n\n".join(filter(None, _blocks(document.element.body, marks)))
    except (
        BadZipFile,
        zlib.error,
        LxmlError,
        EOFError,
        LookupError,
        ValueError,
        RuntimeError,
        AttributeError,
    ):
        raise InvalidError("is broken, or is not a Word document.") from None


def _unpacked(data: bytes) -> io.BytesIO:
    """The same archive without compression. An archive may lie about sizes, so each read is bounded."""
    copy, room = io.BytesIO(), MAX_UNPACKED_BYTES
    with ZipFile(io.BytesIO(data)) as packed, ZipFile(copy, "w") as unpacked:
        for name in set(packed.namelist()):
            if packed.getinfo(name).compress_type not in (ZIP_STORED, ZIP_DEFLATED):
                raise BadZipFile
            with packed.open(name) as part:
                content = part.read(room + 1)
            if (room := room - len(content)) < 0:
                raise LimitError(f"unpacks to more than {MAX_UNPACKED_BYTES // MB} MB, so it is not read.")
            if name == "_rels/.rels" and _STRICT_NAMESPACE in content:
                raise InvalidError("is a Strict Open XML document. Save it as an ordinary Word document.")
            unpacked.writestr(name, content)
    return copy


def _heading_marks(styles: Any) -> dict[str, str]:
    """By style id. A firm's template has styles of its own, based on Word's headings."""
    by_id = {style.style_id: style for style in styles}
    marks = {}
    for style_id, style in by_id.items():
        for _ in range(MAX_STYLE_DEPTH):
            if level := _HEADING_STYLE.fullmatch(style.name or ""):
                marks[style_id] = "#" * int(level[1]) + " "
                break
            if (style := by_id.get(style.element.basedOn_val)) is None:
                break
    return marks


def _blocks(parent: Any, marks: dict[str, str]) -> Iterator[str]:
    for block in _outermost(parent, _PARAGRAPH, _TABLE):
        if block.tag == _TABLE:
            yield "\n".join(_row_text(row) for row in _outermost(block, _ROW))
            continue
        if text := "".join(run.text for run in _outermost(block, _RUN)).strip():
            yield marks.get(block.style, "") + text
        # Text boxes.
        yield from _blocks(block, marks)


def _row_text(row: Any) -> str:
    return " | ".join(" ".join(_blocks(cell, {})) for cell in _outermost(row, _CELL))


def _outermost(parent: Any, *tags: str) -> Iterator[Any]:
    """python-docx's own lists leave out what is inside content controls and tracked insertions."""
    for child in parent:
        if child.tag in tags:
            yield child
        elif child.tag not in _UNSEEN:
            yield from _outermost(child, *tags)
