"""PDFium reads each file in a process of its own: it is not thread-safe, and a bad file can crash it."""

import subprocess
import sys
from pathlib import Path

from toolhost.documents.formats import MAX_CHARACTERS, SCAN_NOTE
from toolhost.errors import InvalidError, LimitError

MAX_SECONDS = 120
_PROGRAM = Path(__file__).with_name("pdf_process.py")


def text_of(data: bytes) -> str:
    command = [sys.executable, "-P", str(_PROGRAM), str(MAX_CHARACTERS), str(MAX_SECONDS), SCAN_NOTE]
    try:
        reader = subprocess.run(command, input=data, capture_output=True, timeout=MAX_SECONDS, check=False)
    except subprocess.TimeoutExpired:
        raise LimitError(f"takes more than {MAX_SECONDS} s to read. Split it into smaller files.") from None
    output = reader.stdout.decode(errors="replace")
    if reader.returncode:
        raise InvalidError(output or "is broken, or needs too much memory to read.")
    return output
