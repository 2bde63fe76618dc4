"""Turns a tool, its arguments and its limits into a job for the sandbox."""

import json
from collections.abc import Mapping
from typing import Any

from toolhost.errors import ArgumentsError, LimitError
from toolhost.limits import Limits
from toolhost.sandbox.job import Job
from toolhost.sandbox.values import check_nesting
from toolhost.tools.run import RunOptions
from toolhost.tools.signature import read_arguments
from toolhost.tools.spec import Tool
from toolhost.tools.types.scalars import MAX_SAFE_INTEGER

_encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode


def checked_arguments(
    tool: Tool, params: object, options: RunOptions, limits: Limits
) -> tuple[Mapping[str, Any] | None, str]:
    """The arguments as the script gets them, and their JSON."""
    if options.entry != "invoke":
        return None, "null"
    arguments = tool.spec.check_arguments(params) if tool.checks_arguments else dict(read_arguments(params))
    try:
        text = _encode(arguments)
        if len(text) > limits.arguments_bytes:
            raise LimitError(f"They have {len(text):,} bytes; the limit is {limits.arguments_bytes:,}.")
        if len(text) > 2 * limits.nesting:
            check_nesting(arguments, limits.nesting)
        if not tool.checks_arguments:
            json.loads(text, parse_int=_refuse_rounding)
    except (TypeError, ValueError, RecursionError, LimitError) as error:
        raise ArgumentsError(f"The arguments cannot be passed to the script: {error}") from None
    return arguments, text


def _refuse_rounding(digits: str) -> None:
    if abs(int(digits)) > MAX_SAFE_INTEGER:
        raise ValueError(f"JavaScript would round {digits}. Pass it as a string.")


def plain_job(script: str, limits: Limits, owner: str) -> Job:
    return Job(
        script=script,
        entry_points=("invoke",),
        params_json="null",
        cpu_ms=limits.cpu_ms,
        heap_mb=limits.heap_mb,
        wall_seconds=limits.wall_seconds,
        max_nesting=limits.nesting,
        max_result_bytes=limits.result_bytes,
        owner=owner,
    )


def job_for(tool: Tool, arguments_json: str, options: RunOptions, limits: Limits) -> Job:
    """A look at the script's text spares most runs what they cannot need."""
    script = tool.spec.script
    has_details = options.entry == "invoke" and "details" in script
    preload = ["intl"] if "Intl" in script or "ocale" in script else []
    if options.test or options.replay:
        preload.append("clock")
    return plain_job(script, limits, tool.spec.tool_name)._replace(
        entry_points=("invoke", "details") if has_details else (options.entry,),
        params_json=arguments_json,
        preload=tuple(preload),
        nested=options.caller.depth > 0,
        measure_heap=options.test,
    )
