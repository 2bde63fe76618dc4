"""The examples in docs/, for tests that run them as they stand."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def example(page, heading):
    """The first code block under a heading."""
    _, found, rest = (DOCS / page).read_text().partition(f"# {heading}\n")
    assert found, f"{page} has no heading {heading!r}"
    return re.search(r"```\w+\n(.*?)```", rest, re.DOTALL)[1]
