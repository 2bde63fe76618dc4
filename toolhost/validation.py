"""Checks what users give (base URLs, times, files), and turns pydantic's errors into ours."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, ValidationError
from pydantic_core import ErrorDetails, Url

from toolhost.errors import InvalidError

MAX_PROBLEMS_SHOWN = 10


def describe(error: ValidationError) -> str:
    """Names each wrong field and what it should be. Values are left out, as one may be a secret."""
    return "; ".join(_describe_one(problem) for problem in error.errors()[:MAX_PROBLEMS_SHOWN])


def _describe_one(problem: ErrorDetails) -> str:
    path = ".".join(str(step) for step in problem["loc"])
    message = problem["msg"].removeprefix("Value error, ")
    return f"{path}: {message}" if path else message


class FieldsError(InvalidError):
    """Keeps the details, for an interface that has words of its own for them."""

    def __init__(self, subject: str, error: ValidationError) -> None:
        super().__init__(f"{subject}: {describe(error)}")
        self.subject, self.details = subject, error.errors(include_input=False)[:MAX_PROBLEMS_SHOWN]


@contextmanager
def invalid_input(subject: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise FieldsError(subject, error) from None


MAX_URL_LENGTH = 2083


def _tidied(text: str) -> str:
    try:
        url = str(Url(text))
    except ValueError:
        url = ""
    parts = urlsplit(url)
    # The parser would drop a tab or a line break in silence.
    if parts.scheme not in ("http", "https") or parts.port == 0 or not text.strip().isprintable():
        raise ValueError("must be a URL such as https://example.com or http://localhost:11434/v1")
    if "@" in parts.netloc or "?" in url or "#" in url:
        raise ValueError("must have no user name, password, query or fragment; a key belongs in a secret")
    if len(text) > MAX_URL_LENGTH:
        raise ValueError(f"must have at most {MAX_URL_LENGTH} characters")
    return url.rstrip("/")


BaseUrl = Annotated[str, AfterValidator(_tidied)]
"""An address that paths are added to. It is spelled as a browser would, with no slash at its end."""


_YEARS = range(1970, 4000)


def _in_utc(moment: datetime) -> datetime:
    if moment.year not in _YEARS:
        raise ValueError(f"the year must be from {_YEARS[0]} to {_YEARS[-1]}")
    return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)


UtcDatetime = Annotated[datetime, AfterValidator(_in_utc)]
"""A time that a user gives. Without an offset it is UTC."""


def read_up_to(path: str | PathLike[str], limit: int) -> bytes:
    """A longer file gives one byte more than `limit`, so the caller can refuse it without reading it all."""
    try:
        with Path(path).open("rb") as file:
            return file.read(limit + 1)
    except OSError as error:
        raise InvalidError(f"Cannot read {path}: {error.strerror}.") from None
