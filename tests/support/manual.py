"""The examples in docs/, for tests that run them as they stand."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def section(page, heading):
    """The text from a heading to the next one."""
    _, found, rest = (DOCS / page).read_text().partition(f"# {heading}\n")
    assert found, f"{page} has no heading {heading!r}"
    return rest.partition("\n## ")[0]


def code_blocks(text):
    return re.findall(r"```\w+\n(.*?)```", text, re.DOTALL)


def example(page, heading):
    """The first code block under a heading."""
    return code_blocks(section(page, heading))[0]
