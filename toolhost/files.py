"""Reading the files that users name."""

from os import PathLike
from pathlib import Path

from toolhost.errors import InvalidError


def read_up_to(path: str | PathLike[str], limit: int) -> bytes:
    """A longer file gives one byte more than `limit`, so the caller can refuse it without reading it all."""
    try:
        with Path(path).open("rb") as file:
            return file.read(limit + 1)
    except OSError as error:
        raise InvalidError(f"Cannot read {path}: {error.strerror}.") from None
