"""From the bytes of an export file to its JSON."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any

from toolhost.errors import InvalidError, LimitError
from toolhost.limits import MB
from toolhost.sandbox.values import check_nesting
from toolhost.validation import read_up_to

MAX_FILE_BYTES = 20 * MB
MAX_NESTING = 100


@dataclass(frozen=True)
class ExportFile:
    name: str
    """Where it came from, for messages."""
    document: dict[str, Any]
    notes: Sequence[str] = ()
    """What was changed in its persona on the way from a site."""

    @property
    def persona(self) -> object:
        """None in a tool's file. Discourse has used both keys."""
        return self.document.get("agent", self.document.get("persona"))


def read_export(path: str | PathLike[str]) -> ExportFile:
    return parse_export(read_up_to(path, MAX_FILE_BYTES), str(path))


def parse_export(data: bytes, name: str) -> ExportFile:
    """Takes UTF-8, UTF-16 and UTF-32, with or without a byte order mark."""
    if len(data) > MAX_FILE_BYTES:
        raise InvalidError(f"{name} is larger than {MAX_FILE_BYTES // MB} MB.")
    if not data.strip():
        raise InvalidError(f"{name} is empty.")
    try:
        document = json.loads(data)
        check_nesting(document, MAX_NESTING)
    except UnicodeDecodeError as error:
        raise InvalidError(f"{name} is not UTF-8 text (byte {error.start}). Save it as UTF-8.") from None
    except ValueError as error:
        raise InvalidError(f"{name} is not valid JSON: {error}") from None
    except (RecursionError, LimitError):
        raise InvalidError(f"{name} is nested more than {MAX_NESTING} levels deep.") from None
    if not isinstance(document, dict):
        raise InvalidError(f"{name} is not an export file: it must hold one JSON object.")
    return ExportFile(name, document)
