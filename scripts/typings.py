"""Reads sandbox_js/typings. It relies on their layout: declarations at the margin, members two spaces in."""

import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).parents[1] / "sandbox_js" / "typings"

# A doc comment, then a line at the margin with the indented or closing lines that follow it.
_DECLARATION = re.compile(
    r"^(?:/\*\*(?P<comment>(?s:.*?))\*/\n)?(?P<code>[\w\[].*(?:\n+[ })>].*)*)", re.MULTILINE
)
_NAME = re.compile(
    r"(?:declare )?(?:(const|class|function|interface|type|static) )?(?:readonly )?(\[.*?\]|\w+)"
)


@dataclass(frozen=True)
class Declaration:
    keyword: str | None
    name: str
    code: str
    help: str
    example: str

    @property
    def is_global(self) -> bool:
        return self.code.startswith("declare ")

    @property
    def members(self) -> list["Declaration"]:
        if self.keyword not in ("const", "class"):
            return []
        return _declarations(textwrap.dedent("\n".join(self.code.splitlines()[1:-1])))


def typings() -> dict[str, list[Declaration]]:
    """By the name of their file."""
    files = sorted(FOLDER.glob("*.d.ts"))
    return {file.name.removesuffix(".d.ts"): _declarations(file.read_text("utf-8")) for file in files}


def _declarations(source: str) -> list[Declaration]:
    found = []
    for match in _DECLARATION.finditer(source):
        name = _NAME.match(match["code"])
        if name is None:
            raise ValueError(f"Cannot read the declaration {match['code']!r}")
        comment = re.sub(r"(?m)^ *\* ?", "", match["comment"] or "")
        help_text, _, example = comment.partition("@example")
        found.append(
            Declaration(name[1], name[2], match["code"], " ".join(help_text.split()), example.strip())
        )
    return found
