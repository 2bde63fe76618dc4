"""Turns a file into text. Each reader raises InvalidError with a message that follows the file's name."""

import re
import subprocess
import sys
import time
from importlib import import_module
from pathlib import PurePath
from threading import Semaphore

from toolhost.errors import InvalidError, LimitError
from toolhost.text import clip

MAX_FILE_BYTES = 20 * 2**20
MAX_CHARACTERS = 30_000_000
MAX_SECONDS = 120
MAX_MEMORY_BYTES = 1_000_000_000
PROCESSES = 4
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
_slots = Semaphore(PROCESSES)


def read_any_text(filename: str, data: bytes, seconds: float = MAX_SECONDS) -> str:
    """A document is converted. Any other file must be text and comes as it is, so CSV can be parsed."""
    if READERS.get(_ending(filename), "plain") not in _IN_THIS_PROCESS:
        return read_text(filename, data, seconds)
    try:
        return read_here("plain", data)
    except (InvalidError, LimitError) as error:
        raise type(error)(f"{filename} {error}") from None


def read_text(filename: str, data: bytes, seconds: float = MAX_SECONDS) -> str:
    reader = READERS.get(_ending(filename))
    try:
        if reader is None:
            raise InvalidError(f"is not of a supported type. Its name must end in {', '.join(READERS)}.")
        if len(data) > MAX_FILE_BYTES:
            raise LimitError(f"is larger than {MAX_FILE_BYTES // 2**20} MiB. Split it into smaller files.")
        if not data:
            raise InvalidError("is empty.")
        text = read_here(reader, data) if reader in _IN_THIS_PROCESS else _read_apart(reader, data, seconds)
    except (InvalidError, LimitError) as error:
        raise type(error)(f"{filename} {error}") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_here(reader: str, data: bytes) -> str:
    text: str = import_module(f"{__name__}.{reader}").text_of(data)
    check_length(len(text))
    return text


def _read_apart(reader: str, data: bytes, seconds: float) -> str:
    seconds = min(seconds, MAX_SECONDS)
    deadline = time.monotonic() + seconds
    too_slow = LimitError(f"takes more than {seconds:.3g} s to read. Split it into smaller files.")
    command = [sys.executable, "-P", "-m", f"{__name__}.process", reader]
    if not _slots.acquire(timeout=seconds):
        raise too_slow
    try:
        left = deadline - time.monotonic()
        ended = subprocess.run(command, input=data, capture_output=True, timeout=left, check=False)
    except subprocess.TimeoutExpired:
        raise too_slow from None
    finally:
        _slots.release()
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
