"""The text layer of a PDF. PDFium is not thread-safe, and a bad file can crash it."""

from contextlib import closing
from typing import Any

import pypdfium2

from toolhost.documents.formats import SCAN_NOTE, check_length
from toolhost.errors import InvalidError

# PDFium puts this where a word was hyphenated at the end of a line.
_LINE_END_HYPHEN = "\ufffe"
# A scanned page may still have a page number or a scanner's name as text.
_STAMP_LENGTH = 60


def text_of(data: bytes) -> str:
    pages: list[str] = []
    length = 0
    try:
        for page in pypdfium2.PdfDocument(data):
            with closing(page):
                text = page.get_textpage().get_text_range().replace(_LINE_END_HYPHEN, "").strip()
                is_scan = len(text) < _STAMP_LENGTH and _is_mostly_picture(page)
            pages.append(f"{text}\n{SCAN_NOTE.format(len(pages) + 1)}".strip() if is_scan else text)
            check_length(length := length + len(text))
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise InvalidError("is encrypted. Save a copy without a password.") from None
        raise InvalidError("is broken, or is not a PDF.") from None
    if not length:
        raise InvalidError("has no text; it looks scanned. Run it through OCR first.")
    return "\n\n".join(pages)


def _is_mostly_picture(page: Any) -> bool:
    boxes = (picture.get_bounds() for picture in page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]))
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return bool(2 * covered > page.get_width() * page.get_height())
