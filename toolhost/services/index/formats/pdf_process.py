"""A program that reads a PDF from stdin and prints its text, or prints why not and exits with 1."""

import os
import resource
import sys
from contextlib import closing, suppress

MAX_MEMORY_BYTES = 1_000_000_000
# PDFium puts this where a word was hyphenated at the end of a line.
_LINE_END_HYPHEN = "\ufffe"


def main(max_characters: int, max_seconds: int) -> int:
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

    pages, length = [], 0
    try:
        for page in pypdfium2.PdfDocument(sys.stdin.buffer.read()):
            with closing(page):
                pages.append(page.get_textpage().get_text_range().replace(_LINE_END_HYPHEN, "").strip())
            if (length := length + len(pages[-1])) > max_characters:
                break
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            return _refuse("is encrypted. Save a copy without a password.")
        return _refuse("is broken, or is not a PDF.")
    if not length:
        return _refuse("has no text; it looks scanned. Run it through OCR first.")
    sys.stdout.buffer.write("\n\n".join(pages).encode(errors="replace"))
    return 0


def _refuse(reason: str) -> int:
    sys.stdout.write(reason)
    return 1


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
