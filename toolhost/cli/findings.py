"""How the commands show what a replay found."""

from collections.abc import Iterator
from textwrap import indent

import click

from toolhost.cli.output import plain
from toolhost.tools.replay import Replayed

_COLOURS = {"-": "red", "+": "green"}


def findings_of(replayed: Replayed) -> Iterator[str]:
    for call in replayed.missing:
        yield f"not sent: {call.name}({call.arguments}). {call.reason}"
    for difference in replayed.differences:
        error = replayed.run.error if difference.part == "error" else None
        place = f" on {error.place}" if error and error.line else ""
        yield f"{difference.part}{place} (- expected, + got):"
        yield indent(difference.diff, "  ")
    for call in replayed.by_order:
        yield f"matched only by order: {call.name}({call.arguments})"
        if not replayed.matches:
            yield indent(call.diff, "  ")
    for call in replayed.unused:
        yield f"no longer called: {call.name}({call.arguments})"


def print_findings(replayed: Replayed) -> None:
    for text in findings_of(replayed):
        print_diff(text, margin=6, sign_at=2)


def print_diff(diff: str, *, margin: int, sign_at: int = 0) -> None:
    for line in diff.split("\n"):
        click.secho(" " * margin + plain(line), fg=_COLOURS.get(line[sign_at : sign_at + 1]))
