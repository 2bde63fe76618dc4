"""The one way to run a script tool. Validation, limits, masking and the run record happen here, once."""

from __future__ import annotations

import json
import logging
import os
import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import TYPE_CHECKING, cast, get_args

from toolhost.bindings.scope import RunScope, ToolAccess
from toolhost.errors import ResultError, ScriptSyntaxError, ToolhostError
from toolhost.sandbox.job import Answer, Failure, Outcome
from toolhost.sandbox.sandbox import Sandbox
from toolhost.services.container import Services
from toolhost.services.masking import MASK, Masker
from toolhost.text import clip, storable
from toolhost.tools.host_calls import HostCalls
from toolhost.tools.run import ErrorKind, LogLine, Recording, Run, RunError, RunOptions, Usage, new_run_id
from toolhost.tools.run_log import RunLog
from toolhost.tools.sandbox_job import checked_arguments, job_for, plain_job
from toolhost.tools.spec import Tool
from toolhost.tools.trace import RECORDING_BYTES, TEST_RECORDING_BYTES, Trace, as_recorded

if TYPE_CHECKING:
    from toolhost.bindings.agents import Agents

logger = logging.getLogger(__name__)

MAX_MESSAGE_LENGTH = 10_000
_ERROR_KINDS = frozenset(get_args(ErrorKind))


class Runner:
    def __init__(
        self, services: Services, sandbox: Sandbox, runs: RunLog, agents: Callable[[], Agents]
    ) -> None:
        self._services = services
        self._sandbox = sandbox
        self._runs = runs
        self._agents = agents

    def run(self, tool: Tool, params: object, options: RunOptions) -> Run:
        """Whatever the arguments or the script do, the answer is a Run."""
        started_at = datetime.now(UTC)
        limits = tool.spec.limits.applied_to(self._services.settings.limits)
        masker = Masker()
        trace = Trace(masker, limits.console_bytes, TEST_RECORDING_BYTES if options.test else RECORDING_BYTES)
        scope = RunScope(
            services=self._services,
            agents=self._agents,
            run_id=new_run_id(started_at),
            tool=_access_of(tool, options),
            context=options.context,
            caller=options.caller,
            limits=limits,
            deadline=time.monotonic() + limits.wall_seconds,
            masker=masker,
            log=trace.log,
        )
        seed = options.replay.seed if options.replay else int.from_bytes(os.urandom(6))
        if options.replay:
            # A replay gets the mask in place of each secret, so its encodings must be hidden alike.
            masker.add(MASK)
        calls = HostCalls(scope, options, trace, seed)

        arguments = None
        try:
            arguments, arguments_json = checked_arguments(tool, params, options, limits)
            if tool.spec.secret_contracts and options.entry == "invoke" and not options.replay:
                from toolhost.bindings.secrets import require_bound

                require_bound(scope)
            outcomes = self._sandbox.run(job_for(tool, arguments_json, options, limits), calls)
            error = _error_of(outcomes[0], tool, options)
        except ToolhostError as refusal:
            outcomes, error = (
                [Outcome()],
                RunError(kind=_kind(refusal.code, "internal"), message=str(refusal)),
            )

        if error:
            error.message = storable(clip(masker.mask_text(error.message), MAX_MESSAGE_LENGTH))
        details = _details_html(outcomes[1], masker, trace) if len(outcomes) > 1 and not error else ""
        run = Run.model_construct(
            id=scope.run_id,
            tool_name=tool.spec.tool_name,
            version=tool.version,
            source=options.source,
            started_at=started_at,
            status="error" if error else "ok",
            output=None if error else masker.mask(outcomes[0].value),
            details=details,
            custom_raw=None
            if error or not scope.custom_raw
            else storable(masker.mask_text(scope.custom_raw)),
            error=error,
            logs=trace.logs(),
            calls=trace.calls(),
            usage=Usage(
                cpu_ms=round(sum(outcome.cpu_ms for outcome in outcomes), 3),
                wall_ms=trace.elapsed_ms(),
                http_requests=scope.spent["http_requests"],
                input_tokens=scope.spent["input_tokens"],
                output_tokens=scope.spent["output_tokens"],
                heap_bytes=outcomes[0].heap_bytes if options.test else None,
            ),
            recording=Recording.model_construct(
                entry=options.entry,
                params=as_recorded(masker.mask(arguments)),
                context=as_recorded(masker.mask(options.context.model_dump(mode="json", exclude_unset=True))),
                seed=seed,
                clock=calls.clock or None,
                calls=trace.recorded_calls(),
            ),
        )
        self._record(run, tool)
        return run

    def check_syntax(self, script: str) -> None:
        """V8 parses the script, and runs none of it."""
        job = plain_job(script, self._services.settings.limits, owner="")._replace(only_parse=True)
        (outcome,) = self._sandbox.run(job, lambda _name, _args: Answer(None))
        failure = outcome.failure
        if failure and failure.kind == "syntax":
            raise ScriptSyntaxError(failure.message, failure.line, failure.column)
        if failure and failure.kind != "script":
            raise ToolhostError(f"The script could not be checked: {failure.message}")

    def _record(self, run: Run, tool: Tool) -> None:
        """The script has had its effects, so its caller must get the result even if the record fails."""
        try:
            self._runs.record(run, tool.id)
        except ToolhostError as error:
            logger.error("A run was not recorded: %s", error, extra={"run_id": run.id})
            run.logs.append(LogLine(level="warn", message=f"This run was not recorded. {error}"))


def _access_of(tool: Tool, options: RunOptions) -> ToolAccess:
    spec = tool.spec
    return ToolAccess(
        id=tool.id,
        tool_name=spec.tool_name,
        script=spec.script,
        grants=frozenset(spec.grants),
        allowed_hosts=spec.allowed_hosts,
        private_hosts=spec.private_hosts,
        secret_aliases=spec.secret_aliases,
        secret_bindings=options.secret_bindings,
    )


def _error_of(outcome: Outcome, tool: Tool, options: RunOptions) -> RunError | None:
    if failure := outcome.failure:
        kind = _kind(failure.host_code, failure.kind)
        return RunError(kind=kind, message=failure.message, line=failure.line, column=failure.column)
    if options.entry != "invoke":
        return None
    if outcome.is_missing:
        return RunError(
            kind="script", message="The script has no invoke function. Add: function invoke(params) {}"
        )
    try:
        tool.spec.check_result(outcome.value)
    except ResultError as error:
        return RunError(kind="result", message=str(error))
    return None


def _kind(code: str | None, otherwise: ErrorKind) -> ErrorKind:
    return cast("ErrorKind", code) if code in _ERROR_KINDS else otherwise


def _details_html(outcome: Outcome, masker: Masker, trace: Trace) -> str:
    if outcome.failure:
        trace.note(f"details() failed: {_with_position(outcome.failure)}")
    if outcome.value in (None, ""):
        return ""
    from toolhost.safe_html import sanitised

    html = outcome.value if isinstance(outcome.value, str) else json.dumps(outcome.value, ensure_ascii=False)
    # Sanitising rewrites text, which can hide a secret from the masker, or put one together.
    return masker.mask_text(sanitised(storable(masker.mask_text(html))))


def _with_position(failure: Failure) -> str:
    return (
        f"{failure.message} (line {failure.line}, column {failure.column})"
        if failure.line
        else failure.message
    )
