"""Turns a tool, its arguments and its limits into an invocation for the sandbox."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from toolhost.bindings.catalog import INHERITED_JSON, REACH_INHERITED, bindings_script
from toolhost.errors import ArgumentsError, LimitError
from toolhost.limits import Limits
from toolhost.modules.program import Program
from toolhost.sandbox.invocation import SINGLE_USE, UNTRUSTED, Invocation
from toolhost.sandbox.values import check_nesting
from toolhost.text import well_formed
from toolhost.tools.run import RunOptions
from toolhost.tools.signature import read_arguments
from toolhost.tools.spec import Tool

_encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode
_LONG_INTEGER = re.compile(r"[0-9]{16}")


def checked_arguments(
    tool: Tool, params: object, options: RunOptions, limits: Limits
) -> tuple[Mapping[str, Any] | None, str]:
    """The arguments for the record, and the JSON that the script gets."""
    if options.entry != "invoke":
        return None, "null"
    given = read_arguments(params)
    try:
        # Checking a million parts takes seconds. What is not JSON gets the check's clearer message.
        with suppress(TypeError, ValueError, RecursionError):
            _json_within_limit(given, limits)
        arguments = tool.spec.check_arguments(given) if tool.checks_arguments else dict(given)
        text = _json_within_limit(arguments, limits)
        if len(text) > 2 * limits.nesting:
            check_nesting(arguments, limits.nesting)
    except (TypeError, ValueError, RecursionError, LimitError) as error:
        raise ArgumentsError(f"The arguments cannot be passed to the script: {error}") from None
    return well_formed(arguments) if "\\ud" in text else arguments, text


def undeclared_names(tool: Tool, params: object, arguments: Mapping[str, Any]) -> list[str]:
    """Of the arguments that the check has left out, as Discourse does."""
    left_out = [name for name in read_arguments(params) if name not in arguments]
    return [name for name in left_out if all(name != each.name for each in tool.spec.parameters)]


def _json_within_limit(arguments: Mapping[str, Any], limits: Limits) -> str:
    text = _encode(arguments)
    if len(text) > limits.arguments_bytes:
        raise LimitError(f"They have {len(text):,} bytes; the limit is {limits.arguments_bytes:,}.")
    return text


def plain_invocation(script: str, limits: Limits, owner: str, **details: Any) -> Invocation:
    return Invocation(
        script,
        owner,
        limits.cpu_ms,
        limits.heap_mb,
        limits.wall_seconds,
        limits.nesting,
        limits.result_bytes,
        **details,
    )


def invocation_for(
    tool: Tool, program: Program, arguments_json: str, options: RunOptions, limits: Limits
) -> Invocation:
    """A look at the program's text spares most runs what they cannot need."""
    mentions = program.mentions
    has_details = tool.for_code is None and options.entry == "invoke" and program.may_have_details
    intl = ("intl",) if mentions("Intl") or mentions("ocale") else ()
    integers = ("integers",) if _LONG_INTEGER.search(arguments_json) else ()
    parsing = ("parsing",) if mentions("JSON") and (mentions("http") or mentions("fetch")) else ()
    is_recorded = options.test or options.replay is not None
    clock = ("clock",) if is_recorded or program.is_slow_to_load else ()
    is_stored = tool.id is not None and tool.for_code is None
    return plain_invocation(
        program.script,
        limits,
        tool.spec.tool_name,
        entry_points=("invoke", "details") if has_details else (options.entry,),
        params_json=arguments_json,
        inherited_json=INHERITED_JSON if mentions(REACH_INHERITED) else None,
        preload=intl + integers + parsing + clock,
        nested=options.turn.depth > 0 or options.nesting is not None,
        measure_heap=options.test,
        before=(bindings_script(), *program.before) if program.is_slow_to_load else program.before,
        tenant=_tenant(tool, program),
        # A test is of a draft as often as not, which will not run again.
        loads_ahead=program.is_slow_to_load and not is_recorded and is_stored,
    )


def _tenant(tool: Tool, program: Program) -> str:
    """Should a stranger's code get past V8, its process holds no other tool's data."""
    if tool.for_code is not None:
        return UNTRUSTED
    return str(tool.id or SINGLE_USE) if program.has_packages else ""
