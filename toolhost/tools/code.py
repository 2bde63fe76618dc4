"""`run_code`: a model's own program, which calls tools so that their results need not pass through it.

That is a stranger's code. It has `tools`, `console` and the pure globals, and it runs without V8's compilers,
in a process that serves no other run.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING

from toolhost.bindings.catalog import BINDINGS, FOR_CODE
from toolhost.errors import ArgumentsError
from toolhost.modules.program import MAX_SCRIPT_CHARACTERS, Program
from toolhost.text import clip
from toolhost.tools.run import Call, RecordedCall, Run
from toolhost.tools.spec import Tool, ToolSpec

if TYPE_CHECKING:
    from toolhost.modules.service import Modules
    from toolhost.tools.python import PythonTool

RUN_CODE = "run_code"
MAX_CALLS_TOLD = 50
MAY_HAVE_TYPE_ARGUMENTS = re.compile(r"(?<!=)>\s*\(")
"""V8 would run `new Set<string>(names)` as two comparisons. Any other type is a syntax error to it."""
_FENCED = re.compile(r"(\s*)```[a-zA-Z]*[ \t\r]*(\n.*)```\s*", re.DOTALL)


def code_tool(find: Callable[[str], Tool | PythonTool | None]) -> Tool:
    """Give its run `{"code": …}`. `find` gives the tool that the code calls by a name, if it may."""
    return Tool(_spec(), for_code=find)


def code_to_replay() -> Tool:
    """The recording answers its calls, so it needs no tools."""
    return code_tool(lambda _name: None)


def code_program(code: str, modules: Callable[[], Modules] | None = None) -> Program:
    """With `modules`, its types are removed."""
    if len(code) > MAX_SCRIPT_CHARACTERS:
        raise ArgumentsError(f"The code can have at most {MAX_SCRIPT_CHARACTERS:,} characters.")
    # Models often fence their code as in Markdown. The line breaks stay, so errors name the same line.
    fenced = _FENCED.fullmatch(code)
    body = "".join(fenced.groups()) if fenced else code
    script = f"async function invoke(){{{body}\n}}"
    return Program(
        code, modules().compiler.without_types(script) if modules else script, (_without_bindings(),)
    )


def is_code(run: Run) -> bool:
    return run.tool_name == RUN_CODE and run.version is None and run.recording is not None


def code_report(run: Run) -> dict[str, object]:
    """What the model is told: the result or the error, the log, and after an error what has already run."""
    report: dict[str, object] = {"result": run.output}
    if run.error:
        report = {"error": run.error.message} | ({"line": run.error.line} if run.error.line else {})
        recorded = {call.position: call for call in run.recording.calls} if run.recording else {}
        made = [_told(call, recorded.get(at)) for at, call in enumerate(run.calls) if call.run_id]
        if len(made) > MAX_CALLS_TOLD:
            made[MAX_CALLS_TOLD // 2 : -MAX_CALLS_TOLD // 2] = [f"… {len(made) - MAX_CALLS_TOLD} more …"]
        report["calls_already_run"] = made
    return report | ({"logs": [line.message for line in run.logs]} if run.logs else {})


def _told(call: Call, recorded: RecordedCall | None) -> str:
    given = recorded.args[0] if recorded and recorded.args else None
    params = "" if given is None else json.dumps(given, ensure_ascii=False)
    return f"{call.name}({clip(params, 200)}): {'failed' if call.error else 'done'}"


@cache
def _without_bindings() -> bytes:
    """So that the code can tell what it has. The host refuses their calls in any case."""
    names = [name for binding in sorted(BINDINGS.keys() - FOR_CODE) for name in BINDINGS[binding].globals]
    return f"for(const name of{json.dumps(names)})delete this[name],delete this.__proto__[name]".encode()


@cache
def _spec() -> ToolSpec:
    code = {
        "name": "code",
        "type": "string",
        "required": True,
        "description": "The body of an async function.",
    }
    return ToolSpec.model_validate(
        {
            "name": "Run code",
            "tool_name": RUN_CODE,
            "summary": "Runs code that calls tools",
            "description": "Runs TypeScript, and gives what it returns and logs. Call a tool with "
            "`await tools.NAME(params)`. Filter and add up in the code, and return only what you need. "
            "There is no network or import, and nothing is kept between runs.",
            "loading_message": "Running code...",
            "parameters": [code],
            "script": "// The argument `code` runs in place of this.",
        }
    )
