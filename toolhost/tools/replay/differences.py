"""How two outcomes differ, as text that a person can read."""

import json
from difflib import unified_diff
from itertools import islice, takewhile
from operator import eq

from toolhost.text import storable
from toolhost.tools.replay.findings import Difference, Part
from toolhost.tools.run import Run

CONTEXT_LINES = 3
LINE_LENGTH = 300
MAX_SHOWN_LINES = 200
# difflib's time grows faster than its input.
MAX_COMPARED_LINES = 1000


def differences_between(recorded: Run, replayed: Run) -> list[Difference]:
    before, after = _texts_of(recorded), _texts_of(replayed)
    return [
        Difference(part=part, diff=diff_of(before[part], after[part]))
        for part in before
        if before[part] != after[part]
    ]


def _texts_of(run: Run) -> dict[Part, str]:
    """An error's position is left out, since any edit above it moves it."""
    return {
        "error": f"{run.error.kind}: {run.error.message}" if run.error else "",
        "output": "" if run.error else json_text(run.output),
        "details": run.details,
        "custom_raw": run.custom_raw or "",
    }


def json_text(value: object) -> str:
    """The same for equal values, whatever the order of their keys."""
    return json.dumps(value, indent=2, ensure_ascii=False, sort_keys=True)


def diff_of(before: str, after: str) -> str:
    old, new = _lines_of(before), _lines_of(after)
    same_at_first = sum(takewhile(bool, map(eq, old, new)))
    start = max(0, same_at_first - CONTEXT_LINES)
    end = start + MAX_COMPARED_LINES
    # The first three lines are the headings of the files and of the first hunk.
    diff = islice(unified_diff(old[start:end], new[start:end], n=CONTEXT_LINES, lineterm=""), 3, None)
    lines = [" …" if line.startswith("@@") else line for line in diff]
    if len(lines) > MAX_SHOWN_LINES or old[end:] != new[end:]:
        lines[MAX_SHOWN_LINES:] = [" … and more"]
    return storable("\n".join(lines))


def _lines_of(text: str) -> list[str]:
    """Long lines are folded, so that a change at the end of one is shown."""
    return [
        line[start : start + LINE_LENGTH]
        for line in (text.split("\n") if text else [])
        for start in range(0, len(line) or 1, LINE_LENGTH)
    ]
