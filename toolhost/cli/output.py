"""What commands print. Text from scripts and models cannot steer the terminal."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, TypeVar

import click

if TYPE_CHECKING:
    from pydantic import BaseModel

Record = TypeVar("Record", bound="BaseModel")

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")

json_option = click.option("--json", "as_json", is_flag=True, help="Print only JSON.")


def plain(text: str) -> str:
    return _CONTROL_CHARACTERS.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def say(text: str) -> None:
    """A result, on stdout."""
    click.echo(plain(text))


def note(text: str) -> None:
    """A remark for a person, on stderr."""
    click.echo(plain(text), err=True)


def print_json(value: object) -> None:
    say(json.dumps(value, indent=2, ensure_ascii=False))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    table = Table(*(Column(heading, overflow="fold") for heading in headings), box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(plain(str(cell))) for cell in row))
    console = Console()
    # Through a pipe, a row stays on one line.
    (console if console.is_terminal else Console(width=10_000)).print(table)


def print_list(
    records: Sequence[Record],
    headings: Sequence[str],
    row: Callable[[Record], Sequence[object]],
    *,
    empty: str,
    as_json: bool,
) -> None:
    """What a `list` command prints: JSON, a table, or the remark `empty`."""
    if as_json:
        print_json([record.model_dump(mode="json") for record in records])
    elif records:
        print_table(headings, map(row, records))
    else:
        note(empty)


def time_of(moment: datetime | None) -> str:
    return f"{moment:%Y-%m-%d %H:%M} UTC" if moment else "never"


def print_json_failure(kind: str, message: str) -> None:
    """In the shape of a failed Run."""
    print_json({"status": "error", "error": {"kind": kind, "message": message, "line": None, "column": None}})
