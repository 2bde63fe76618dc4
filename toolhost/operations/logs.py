"""The server's log: one record at a time on stderr, as text or JSON, from our code and from libraries."""

import json
import logging
import re
import sys
import threading
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from toolhost.operations.redaction import Redactor
from toolhost.settings import Settings

REPEAT_SECONDS = 30

_NOT_FIELDS = {*vars(logging.makeLogRecord({})), "message", "asctime", "needs_no_redaction"}
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u2029]")
_BARE_WORD = re.compile(r"[\w.:/-]+", re.ASCII)


def start_logging(settings: Settings) -> Redactor:
    """Takes over this process's logging. Tell the redactor of each secret that the process comes to know."""
    redactor = Redactor(settings)
    handler = logging.StreamHandler()
    handler.setFormatter(LogFormatter(settings.log_format == "json", redactor.redact))
    level = logging.getLevelNamesMapping()[settings.log_level.upper()]
    # Below warnings, libraries log the addresses and bodies of requests.
    libraries_level = max(level, logging.WARNING)
    handler.addFilter(_LibraryFilter(libraries_level))
    logging.basicConfig(handlers=[handler], level=libraries_level, force=True)
    logging.getLogger("toolhost").setLevel(level)
    logging.captureWarnings(True)
    sys.excepthook = _log_uncaught
    threading.excepthook = lambda raised: _log_uncaught(*raised[:3])
    return redactor


class _LibraryFilter(logging.Filter):
    """Libraries set their own levels, and DBOS warns many times a second while the database is away."""

    def __init__(self, level: int) -> None:
        self._level = level
        self._last_heard: dict[tuple[str, int], float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if record.name.startswith("toolhost"):
            return True
        if record.levelno < self._level:
            return False
        place = record.pathname, record.lineno
        if (
            record.levelno < logging.ERROR
            and record.created < self._last_heard.get(place, 0) + REPEAT_SECONDS
        ):
            return False
        self._last_heard[place] = record.created
        return True


def _log_uncaught(*raised: Any) -> None:
    logging.getLogger("toolhost").error("An error was not handled", exc_info=raised)


class LogFormatter(logging.Formatter):
    """What a record has in `extra` becomes fields."""

    def __init__(self, as_json: bool, redact: Callable[[str], str]) -> None:
        super().__init__()
        self._as_json = as_json
        self._redact = redact

    def format(self, record: logging.LogRecord) -> str:
        clean = str if hasattr(record, "needs_no_redaction") else self._redact
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        head = {
            "time": time.replace("+00:00", "Z"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": clean(record.getMessage()),
        }
        fields = {
            name: value if isinstance(value, int | float) else clean(str(value))
            for name, value in vars(record).items()
            if name not in _NOT_FIELDS and value is not None
        }
        trace = clean(self.formatException(record.exc_info)) if record.exc_info else ""
        if self._as_json:
            return json.dumps(head | fields | ({"traceback": trace} if trace else {}))
        pairs = (f"{name}={_quoted(str(value))}" for name, value in fields.items())
        first_line, _, more = head.pop("message").partition("\n")
        return _indented(" ".join([*head.values(), first_line, *pairs]), more, trace)


def _quoted(value: str) -> str:
    return value if _BARE_WORD.fullmatch(value) else json.dumps(value)


def _indented(*parts: str) -> str:
    """Only a record starts at the margin, so a message cannot forge one, nor steer a terminal."""
    text = "\n".join(filter(None, parts)).replace("\n", "\n    ")
    return _CONTROL_CHARACTERS.sub(lambda match: ascii(match[0])[1:-1], text)
