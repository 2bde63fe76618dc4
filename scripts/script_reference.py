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
    declarations = typings()
    globals_ = sorted((one for one in declarations if one.is_global), key=lambda one: one.name.lower())
    contents = " · ".join(f"[`{one.name}`](#{one.name.lower()})" for one in globals_)
    shapes = "\n\n".join(_with_help(one) for one in declarations if not one.is_global)
    types = ["## Types", "The options and results named above.", f"```ts\n{shapes}\n```"]
    return "\n\n".join([_INTRODUCTION, f"{contents} · [Types](#types)", *_sections(globals_), *types]) + "\n"


def _sections(globals_: list[Declaration]) -> Iterator[str]:
    for declared in globals_:
        yield f"## {declared.name}"
        yield declared.help
        if any(member.help for member in declared.members):
            yield f"```js\n{declared.example}\n```"
            yield "\n".join(
                ["| Member | Description | Example |", "|---|---|---|", *map(_row, declared.members)]
            )
        else:
            yield f"```ts\n{declared.code.removeprefix('declare ')}\n\n{declared.example}\n```"


def _row(member: Declaration) -> str:
    cells = [_code(member.code.removesuffix(";")), member.help, _code(member.example)]
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def _code(text: str) -> str:
    line = " ".join(text.split()).replace("( ", "(").replace(", )", ")")
    return f"`` {line} ``" if "`" in line else f"`{line}`"


def _with_help(shape: Declaration) -> str:
    return f"/** {shape.help} */\n{shape.code}" if shape.help else shape.code


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
