"""Writes docs/script-reference.md from the typings: python -m scripts.script_reference"""

from collections.abc import Iterator
from pathlib import Path

from scripts.typings import Declaration, typings

PAGE = Path(__file__).parents[1] / "docs" / "script-reference.md"

_INTRODUCTION = """\
<!-- Generated from sandbox_js/typings by `python -m scripts.script_reference`. Edit the typings. -->

# Script reference

The globals that a tool has beside standard JavaScript. The editor completes from the same source.
A call that fails throws an `Error` with a `message` and a stable `code`, unless its entry says otherwise."""


def reference() -> str:
    files = typings().values()
    names = sorted((one.name for file in files for one in file if one.is_global), key=str.lower)
    contents = " · ".join(f"[`{name}`](#{name.lower()})" for name in names)
    return (
        "\n\n".join([_INTRODUCTION, contents, *(block for file in files for block in _blocks(file))]) + "\n"
    )


def _blocks(file: list[Declaration]) -> Iterator[str]:
    for declared in (one for one in file if one.is_global):
        yield f"## {declared.name}"
        yield declared.help
        if declared.members:
            yield f"```js\n{declared.example}\n```"
            yield "\n".join(
                ["| Member | Description | Example |", "|---|---|---|", *map(_row, declared.members)]
            )
        else:
            yield f"```ts\n{declared.code.removeprefix('declare ')}\n\n{declared.example}\n```"
    if shapes := [_with_help(one) for one in file if not one.is_global]:
        yield "```ts\n" + "\n\n".join(shapes) + "\n```"


def _row(member: Declaration) -> str:
    cells = [_code(member.code.removesuffix(";")), member.help, _code(member.example)]
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def _code(text: str) -> str:
    line = " ".join(text.split())
    return f"`` {line} ``" if "`" in line else f"`{line}`"


def _with_help(shape: Declaration) -> str:
    return f"/** {shape.help} */\n{shape.code}" if shape.help else shape.code


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
