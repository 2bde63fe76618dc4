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
    file: str
    keyword: str | None
    name: str
    code: str
    help: str
    example: str
    members: list["Declaration"]

    @property
    def is_global(self) -> bool:
        return self.code.startswith("declare ")


def typings() -> list[Declaration]:
    """An interface that is a global's type is given as that global's members."""
    files = [_declarations(file, file.read_text("utf-8")) for file in sorted(FOLDER.glob("*.d.ts"))]
    for declared in [one for file in files for one in file if one.keyword == "const"]:
        type_name = declared.code.removesuffix(";").partition(": ")[2]
        # The global's own file first, as others only add to it.
        for file in sorted(files, key=lambda file: declared not in file):
            for interface in [one for one in file if (one.keyword, one.name) == ("interface", type_name)]:
                declared.members.extend(interface.members)
                file.remove(interface)
    return [one for file in files for one in file]


def _declarations(file: Path, source: str) -> list[Declaration]:
    found = []
    for match in _DECLARATION.finditer(source):
        name = _NAME.match(match["code"])
        if name is None:
            raise ValueError(f"Cannot read the declaration {match['code']!r}")
        comment = re.sub(r"(?m)^ *\* ?", "", match["comment"] or "")
        help_text, _, example = comment.partition("@example")
        keyword, code = name[1], match["code"]
        body = textwrap.dedent("\n".join(code.splitlines()[1:-1]))
        members = _declarations(file, body) if keyword in ("const", "class", "interface") else []
        help_text = " ".join(help_text.split())
        found.append(Declaration(file.name, keyword, name[2], code, help_text, example.strip(), members))
    return found
