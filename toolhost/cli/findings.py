"""How the commands show what a replay found."""

from collections.abc import Iterator
from contextlib import contextmanager
from textwrap import indent

import click

from toolhost.cli.output import note, plain, say
from toolhost.tools.impact import BreaksToolsError, Impact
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


def print_counts(passed: int, failed: int, accepted: int | None) -> None:
    """`passed` includes those that were accepted. `accepted` is None without --accept."""
    counts = f"{passed - (accepted or 0)} passed, {failed} failed"
    say(counts if accepted is None else f"{counts}, {accepted} accepted")


def print_breaks(impact: Impact) -> None:
    for each in impact.breaks:
        say(f"FAIL  {each.tool_name}: {each.verdict.test.name if each.verdict else each.problem}")
        if each.verdict:
            print_findings(each.verdict)


@contextmanager
def showing_breaks(as_json: bool, way_out: str = "") -> Iterator[None]:
    """A refusal names the tests that would break. This prints how they differ."""
    try:
        yield
    except BreaksToolsError as error:
        if not as_json:
            print_breaks(error.impact)
            if way_out:
                note(way_out)
        raise
