"""Writes docs/reference/scripts.md from the typings: python -m scripts.script_reference"""

import re
from collections.abc import Iterable
from pathlib import Path

from scripts.typings import Declaration, typings

PAGE = Path(__file__).parents[1] / "docs" / "reference" / "scripts.md"

# The typings of what browsers and Node have too. Their own manuals describe these.
_STANDARD = {
    *("base64", "blobs", "buffer", "clone", "console", "dom", "encoding", "events"),
    *("fetch", "pattern", "scope", "streams", "subtle", "timers", "url"),
}
# Standard, but with options of our own.
_EXTENDED = {"fetch", "RequestInit"}

_INTRODUCTION = """\
<!-- Generated from sandbox_js/typings by `python -m scripts.script_reference`. Edit the typings. -->

# Script reference

These are toolhost's own globals. The editor shows the same help, with an example for each member.
Options and results are described under [Types](#types). A call that fails throws an `Error` with a
[`code`](../sandbox.md#errors), unless its entry says otherwise."""

# The page that has a global's rules and limits.
_GUIDES = {
    "chain": "personas.md#a-turn",
    "discourse": "forum.md",
    "fetch": "http.md#fetch",
    "http": "http.md",
    "index": "documents.md",
    "llm": "models.md#in-a-script",
    "secrets": "secrets.md",
    "sql": "connections.md#sql",
    "storage": "storage.md",
    "tools": "many-tools.md",
    "upload": "storage.md#uploads",
    "vars": "secrets.md#variables",
}

_WEB_APIS = """\
## Web APIs

A script also has the standard [web APIs](../web-platform.md). The most used have these members."""


def reference() -> str:
    declarations = typings()
    standard = [
        one
        for one in declarations
        if one.file.removesuffix(".d.ts") in _STANDARD and one.name not in _EXTENDED
    ]
    own = [one for one in declarations if one not in standard]
    globals_ = sorted((one for one in own if one.keyword in ("const", "function")), key=lambda one: one.name)
    parts = [
        _INTRODUCTION,
        ", ".join(f"[`{one.name}`](#{one.name})" for one in globals_),
        *(part for one in globals_ for part in _global(one)),
        "## Types",
        _entries(one for one in own if one.keyword == "type"),
        *(part for one in own if one.keyword == "interface" for part in _interface(one)),
        _WEB_APIS,
        "\n".join(_names(one) for one in standard if one.is_global and any(m.help for m in one.members)),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _global(declared: Declaration) -> list[str]:
    usage = _code(declared) if declared.keyword == "function" else _entries(declared.members)
    guide = f" See its [rules and limits](../{_GUIDES[declared.name]})." if declared.name in _GUIDES else ""
    return [f"## {declared.name}", f"```js\n{declared.example}\n```", declared.help + guide, usage]


def _interface(shape: Declaration) -> list[str]:
    heading = shape.code.partition(" {")[0].removeprefix("interface ")
    plain = ", ".join(_code(one) for one in shape.members if not one.help)
    return [f"### `{heading}`", shape.help, plain, _entries(one for one in shape.members if one.help)]


def _entries(declarations: Iterable[Declaration]) -> str:
    return "\n".join(f"- {_code(one)}<br>{one.help}" for one in declarations)


def _names(declared: Declaration) -> str:
    names = dict.fromkeys(one.name for one in declared.members if one.name != "constructor")
    return f"- **{declared.name}**: " + ", ".join(f"`{name}`" for name in names)


def _code(declared: Declaration) -> str:
    line = " ".join(declared.code.removeprefix("declare ").removesuffix(";").split())
    return "`" + re.sub(r"(?<=[({]) |[,;]? (?=[)}])", "", line) + "`"


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
