"""What commands print. Text from scripts and models cannot steer the terminal."""

import json
import re
from collections.abc import Iterable, Sequence

import click

from toolhost.errors import ToolhostError

_WANTS_JSON = "toolhost.json"
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def _remember_json(ctx: click.Context, _option: click.Parameter, value: bool) -> bool:
    ctx.meta[_WANTS_JSON] = value
    return value


json_option = click.option(
    "--json", "as_json", is_flag=True, is_eager=True, callback=_remember_json, help="Print only JSON."
)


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


def report_failure(ctx: click.Context, error: ToolhostError) -> None:
    if ctx.meta.get(_WANTS_JSON):
        print_json({"status": "error", "error": {"kind": error.code, "message": str(error)}})
    else:
        note(f"Error: {error}")
