"""Turns a file into text. Each reader raises InvalidError with a message that follows the file's name."""

import re
import subprocess
import sys
from importlib import import_module
from pathlib import PurePath

from toolhost.errors import InvalidError, LimitError
from toolhost.text import clip

MAX_FILE_BYTES = 20 * 2**20
MAX_CHARACTERS = 30_000_000
MAX_SECONDS = 120
MAX_MEMORY_BYTES = 1_000_000_000
OVER_LIMIT = 3
"""The exit status of a reader's process for a file that is too large."""
# A filename's ending to the module of this package that has `text_of(data)`.
READERS = {
    ".txt": "plain",
    ".md": "plain",
    ".markdown": "plain",
    ".pdf": "pdf",
    ".html": "web_page",
    ".htm": "web_page",
    ".docx": "word",
    ".xlsx": "workbook",
    ".pptx": "slides",
    ".csv": "table",
}
# The others hand the file to a library, whose time and memory only a process of its own can bound.
_IN_THIS_PROCESS = {"plain", "table"}
SCAN_NOTE = "[Page {} is a picture, and was not read.]"
"""Stands in the text, so that a model which reads the document knows of the gap too."""
_SCAN_NOTES = re.compile(re.escape(SCAN_NOTE).replace(re.escape("{}"), r"(\d+)"))


def read_text(filename: str, data: bytes, seconds: float | None = None) -> str:
    reader = READERS.get(_ending(filename))
    try:
        if reader is None:
            raise InvalidError(f"is not of a supported type. Its name must end in {', '.join(READERS)}.")
        if len(data) > MAX_FILE_BYTES:
            raise LimitError(f"is larger than {MAX_FILE_BYTES // 2**20} MiB. Split it into smaller files.")
        if not data:
            raise InvalidError("is empty.")
        text = (
            read_here(reader, data)
            if reader in _IN_THIS_PROCESS
            else _read_apart(reader, data, seconds or MAX_SECONDS)
        )
    except (InvalidError, LimitError) as error:
        raise type(error)(f"{filename} {error}") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_here(reader: str, data: bytes) -> str:
    text: str = import_module(f"{__name__}.{reader}").text_of(data)
    check_length(len(text))
    return text


def _read_apart(reader: str, data: bytes, seconds: float) -> str:
    command = [sys.executable, "-P", "-m", f"{__name__}.process", reader]
    try:
        ended = subprocess.run(command, input=data, capture_output=True, timeout=seconds, check=False)
    except subprocess.TimeoutExpired:
        raise LimitError(f"takes more than {seconds:.3g} s to read. Split it into smaller files.") from None
    output = ended.stdout.decode(errors="replace")
    if ended.returncode == OVER_LIMIT:
        raise LimitError(output)
    if ended.returncode:
        raise InvalidError(output or "is broken, or needs too much memory to read.")
    return output


def scan_warning(filename: str, text: str) -> str | None:
    if not (pages := _SCAN_NOTES.findall(text)):
        return None
    return (
        f"{filename} has scanned pages, which are not searchable: {clip(', '.join(pages), 200)}. "
        "Run it through OCR and add it again."
    )


def check_length(characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise LimitError(f"holds more than {MAX_CHARACTERS:,} characters. Split it into smaller files.")


def has_headings(filename: str) -> bool:
    """Whether its text marks headings as Markdown does."""
    return _ending(filename) not in (".txt", ".pdf", ".csv")


def _ending(filename: str) -> str:
    return PurePath(filename).suffix.lower()
