"""A program that reads a PDF from stdin and prints its text, or prints why not and exits with 1."""

import os
import resource
import sys
from contextlib import closing, suppress
from typing import Any

MAX_MEMORY_BYTES = 1_000_000_000
# PDFium puts this where a word was hyphenated at the end of a line.
_LINE_END_HYPHEN = "\ufffe"
# A scanned page may still have a page number or a scanner's name as text.
_STAMP_LENGTH = 60


def main(max_characters: int, max_seconds: int, scan_note: str) -> int:
    # pypdfium2 imports NumPy, whose threads would use up the memory limit on a large machine.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    import pypdfium2

    limits = {
        resource.RLIMIT_DATA: MAX_MEMORY_BYTES,
        resource.RLIMIT_CPU: max_seconds,
        resource.RLIMIT_CORE: 0,
    }
    for kind, most in limits.items():
        with suppress(ValueError):
            resource.setrlimit(kind, (most, most))

    pages: list[str] = []
    length = 0
    try:
        for page in pypdfium2.PdfDocument(sys.stdin.buffer.read()):
            with closing(page):
                text = page.get_textpage().get_text_range().replace(_LINE_END_HYPHEN, "").strip()
                is_scan = len(text) < _STAMP_LENGTH and _is_mostly_picture(page)
            pages.append(f"{text}\n{scan_note.format(len(pages) + 1)}".strip() if is_scan else text)
            if (length := length + len(text)) > max_characters:
                break
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            return _refuse("is encrypted. Save a copy without a password.")
        return _refuse("is broken, or is not a PDF.")
    if not length:
        return _refuse("has no text; it looks scanned. Run it through OCR first.")
    sys.stdout.buffer.write("\n\n".join(pages).encode(errors="replace"))
    return 0


def _is_mostly_picture(page: Any) -> bool:
    from pypdfium2.raw import FPDF_PAGEOBJ_IMAGE

    boxes = (picture.get_bounds() for picture in page.get_objects([FPDF_PAGEOBJ_IMAGE]))
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return bool(2 * covered > page.get_width() * page.get_height())


def _refuse(reason: str) -> int:
    sys.stdout.write(reason)
    return 1


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3]))
