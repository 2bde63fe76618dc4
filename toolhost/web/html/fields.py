"""What a form or a row of filters holds, ready for a model to check."""

from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta

from flask import request

from toolhost.errors import InvalidError
from toolhost.text import storable


def filled_in(names: Iterable[str]) -> dict[str, str]:
    """A field that was left empty is left out, so that its default applies."""
    values = {name: storable(request.values.get(name, "")).strip() for name in names}
    return {name: value for name, value in values.items() if value}


def multiline(text: str) -> str:
    """Browsers send each line break as CRLF."""
    return text.replace("\r\n", "\n")


def pasted(text: str) -> str:
    """A pasted value often brings a line break along."""
    return multiline(text).strip("\n")


def lines_in(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def words_in(text: str) -> list[str]:
    """They may be separated by commas too."""
    return text.replace(",", " ").split()


def attached_files() -> list[tuple[str, bytes]]:
    return [(file.filename or "", file.read()) for file in request.files.getlist("files")]


def base_version() -> str | None:
    """The version of the record that the form was filled from: see `forms.version`."""
    return request.form.get("base_version")


def start_of_day(text: str) -> datetime:
    """`text` is the value of a date input. Days are those of UTC."""
    try:
        return datetime.combine(date.fromisoformat(text), time(), UTC)
    except ValueError:
        raise InvalidError("Write a date as YYYY-MM-DD.") from None


def end_of_day(text: str) -> datetime:
    return start_of_day(text) + (timedelta(days=1) - timedelta(microseconds=1))
