"""The one way to run a tool. Validation, limits, masking and the run record happen here, once."""

from __future__ import annotations

import json
import logging
import os
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING, Any

from toolhost.errors import (
    ArgumentsError,
    DeadlineError,
    ResultError,
    ScriptSyntaxError,
    SecretError,
    ToolhostError,
)
from toolhost.lazy import built_once
from toolhost.limits import Limits
from toolhost.models.usage.payer import current_payer, paid_by
from toolhost.modules.program import MAY_BE_MODERN, Compiled, Program, link
from toolhost.sandbox.invocation import Answer, Failure, Outcome
from toolhost.sandbox.sandbox import Sandbox
from toolhost.services import Services
from toolhost.stopping import current_stop, on_stop
from toolhost.text import clip, storable, well_formed
from toolhost.tools.invocations import checked_arguments, invocation_for, undeclared_names
from toolhost.tools.run import (
    MAX_MESSAGE_LENGTH,
    RECORDING_FORMAT,
    LogLine,
    Run,
    RunError,
    RunOptions,
    error_kind,
    new_run_id,
)
from toolhost.tools.run_log import RunLog
from toolhost.tools.spec import Tool
from toolhost.tools.store import ToolStore

if TYPE_CHECKING:
    from toolhost.bindings.scope import Agents
    from toolhost.modules.service import Modules
    from toolhost.tools.host_calls import HostCalls
    from toolhost.tools.python import PythonTool
    from toolhost.tools.search import ToolSearch
    from toolhost.vault.masking import Masker

logger = logging.getLogger(__name__)

STOPPED = "The run was stopped before it ended. It may or may not have taken effect."


class Runner:
    def __init__(
        self,
        services: Services,
        sandbox: Sandbox,
        runs: RunLog,
        tools: ToolStore,
        agents: Callable[[], Agents],
        modules: Callable[[], Modules],
    ) -> None:
        self.services = services
        self.sandbox = sandbox
        self.tools = tools
        self.agents = agents
        self.modules = modules
        self._runs = runs

    @built_once
    def tool_search(self) -> ToolSearch:
        from toolhost.tools.search import ToolSearch

        return self.services.closing(ToolSearch(self.services.index.tool_vectors))

    def run(self, tool: Tool, params: object, options: RunOptions) -> Run:
        """Whatever the arguments or the script do, the answer is a Run."""
        options = _with_payer(options)
        if tracer := self.services.tracer:
            from toolhost.tools.spans import traced

            return traced(tracer, tool.spec.tool_name, options, partial(self._run, tool, params))
        return self._run(tool, params, options)

    def _run(self, tool: Tool, params: object, options: RunOptions) -> Run:
        return self._recorded(_Attempt(self, tool, options).carry_out(params), tool.id)

    def run_any(self, tool: Tool | PythonTool, params: object, options: RunOptions) -> Run:
        return (
            self.run(tool, params, options)
            if isinstance(tool, Tool)
            else self.run_python(tool, params, options)
        )

    def run_python(self, tool: PythonTool, params: object, options: RunOptions) -> Run:
        """Whatever the arguments or the function do, the answer is a Run."""
        from toolhost.models.usage.meter import Meter, Party
        from toolhost.tools.python.running import attempt
        from toolhost.tools.spans import traced

        def call(options: RunOptions) -> Run:
            outer = options.meter or Meter(options.caller, options.context)
            with paid_by(meter := outer.nested(tool=Party.of(None, tool.signature.tool_name))):
                run = attempt(tool, params, options)
            run.usage = run.usage.model_copy(update=dict(meter.usage))
            return run

        tracer, options = self.services.tracer, _with_payer(options)
        run = traced(tracer, tool.signature.tool_name, options, call) if tracer else call(options)
        return self._recorded(run, None)

    def _recorded(self, run: Run, tool_id: int | None) -> Run:
        try:
            self._runs.record(run, tool_id)
        except ToolhostError as error:
            # The tool has had its effects, so its caller must get the result all the same.
            logger.error("A run was not recorded: %s", error, extra={"run_id": run.id})
            run.logs.append(LogLine(level="warn", message=f"This run was not recorded. {error}"))
        return run

    def program_of(self, tool: Tool) -> Program:
        """Raises a ScriptSyntaxError if the script cannot be compiled, or lacks what it imports."""
        compiled = tool.compiled
        if compiled is None or compiled.source != tool.spec.script:
            compiled = self.modules().compiler.compile(tool.spec.script)
        if not compiled.imports:
            return compiled.alone
        return link(compiled, tool.find_module) if tool.find_module else self.modules().program(compiled)


class _Attempt:
    """One run in progress."""

    def __init__(self, runner: Runner, tool: Tool, options: RunOptions) -> None:
        self._started = time.monotonic()
        self._started_at = datetime.now(UTC)
        self._runner = runner
        self._tool = tool
        self._options = options
        self._id = new_run_id(self._started_at)
        self._seed = options.replay.seed if options.replay else int.from_bytes(os.urandom(6))
        self._limits = tool.spec.limits.applied_to(runner.services.settings.limits)
        if (deadline := options.turn.deadline) is not None:
            seconds = min(self._limits.wall_seconds, round(deadline - self._started, 3))
            self._limits = self._limits.model_copy(update={"wall_seconds": seconds})
        stop = current_stop.get()
        self._is_stopped = stop.sent.is_set if stop else None
        self._calls: HostCalls | None = None
        self._program: Program | None = None

    def carry_out(self, params: object) -> Run:
        tool, options, arguments = self._tool, self._options, None
        try:
            # First, so that a secret is masked also where refused arguments hold it.
            unbound = self._open_secrets()
            arguments, arguments_json = checked_arguments(tool, params, options, self._limits)
            if arguments is not None and (names := undeclared_names(tool, params, arguments)):
                self._note_undeclared(names)
            if unbound and options.entry == "invoke":
                raise SecretError(
                    f"Missing required credential bindings for aliases: {', '.join(unbound)}. "
                    "An admin can bind a secret to each on the tool's Access tab, "
                    f"or with `toolhost secret bind SECRET {tool.spec.tool_name}:{unbound[0]}`."
                )
            if self._limits.wall_seconds <= 0:
                raise DeadlineError("The run that led to this one has no time left.")
            outcome, *later = self._invoke(arguments or {}, arguments_json)
            error = self._error_of(outcome)
        except ScriptSyntaxError as mistake:
            outcome, later = Outcome(), []
            error = RunError(kind="syntax", message=mistake.reason, line=mistake.line, column=mistake.column)
        except ToolhostError as refusal:
            outcome, later = Outcome(), []
            if isinstance(refusal, ArgumentsError):
                arguments = _refused_arguments(tool, params, options, self._limits)
            error = RunError(kind=error_kind(refusal.code, "internal"), message=str(refusal))

        details = self._raw_details(later[0]) if later and not error else ""
        run = self._bare_run(arguments, outcome, error)
        if later:
            run.usage.cpu_ms = round(outcome.cpu_ms + later[0].cpu_ms, 3)
        if details:
            from toolhost.safe_html import sanitised

            # Sanitising rewrites text, which can hide a secret from the masker, or put one together.
            run.details = self._masked_details(sanitised(storable(self._masked_details(details))))
        if self._calls:
            self._calls.complete(run)
            if not error and options.entry == "invoke" and run.output is not outcome.value:
                self._check_masked_result(run, self._calls.scope.masker)
        if run.error:
            run.error.message = storable(clip(run.error.message, MAX_MESSAGE_LENGTH))
        return run

    def _invoke(self, arguments: Mapping[str, Any], arguments_json: str) -> list[Outcome]:
        tool, runner = self._tool, self._runner
        if tool.spec.mcp and self._options.entry == "invoke":
            function = "mcp.read" if tool.spec.mcp.read_only else "mcp.call"
            try:
                value, code, _ = self._answer(function, [tool.spec.mcp.name, arguments])
            except DeadlineError as error:
                return [Outcome(failure=Failure("deadline", str(error)))]
            return [
                Outcome(failure=Failure("script", str(value), host_code=code)) if code else Outcome(value)
            ]

        def run(program: Program) -> list[Outcome]:
            self._program = program
            if self._calls and program.modules:
                # A secret may also go to a host that one of the libraries names.
                scope = self._calls.scope
                scope.tool = replace(scope.tool, script=program.authored)
            invocation = invocation_for(tool, program, arguments_json, self._options, self._limits)
            return runner.sandbox.run(invocation, self._answer, self._is_stopped)

        if tool.for_code is not None:
            from toolhost.tools.code import MAY_HAVE_TYPE_ARGUMENTS, code_program

            compiled = partial(code_program, arguments["code"], runner.modules)
            if MAY_HAVE_TYPE_ARGUMENTS.search(arguments["code"]):
                return run(compiled())
            as_it_is = code_program(arguments["code"])
        elif tool.compiled or MAY_BE_MODERN.search(tool.spec.script):
            return run(runner.program_of(tool))
        else:
            as_it_is, compiled = Compiled(tool.spec.script).alone, partial(runner.program_of, tool)
        # Most scripts need no compiling, and none of one that V8 cannot parse has run.
        outcomes = run(as_it_is)
        failure = outcomes[0].failure
        if not failure or failure.kind != "syntax":
            return outcomes
        try:
            return run(compiled())
        except ScriptSyntaxError as mistake:
            if (mistake.line, mistake.column) == (failure.line, failure.column):
                return outcomes
            raise

    def _note_undeclared(self, names: list[str]) -> None:
        calls = self._host_calls()
        listed = clip(calls.scope.masker.mask_text(", ".join(map(str, names))), 200)
        calls.trace.note(
            f"The script did not get these arguments, which the tool does not declare: {listed}."
        )

    def _check_masked_result(self, run: Run, masker: Masker) -> None:
        """The mask is no integer or enum member, and any value made up to fit would be a wrong one."""
        try:
            self._tool.spec.check_result(run.output)
        except ResultError as error:
            message = f"The result holds a secret where its declared type has no room for a mask. {error}"
            run.status, run.error = "error", RunError(kind="result", message=masker.mask(message))
            run.output, run.details, run.custom_raw = None, "", None

    def _open_secrets(self) -> list[str]:
        """Gives the aliases that are not bound. A replay needs no secret."""
        if not self._tool.spec.secret_contracts or self._options.replay:
            return []
        from toolhost.bindings.secrets import bound_secrets

        bound = bound_secrets(self._host_calls().scope)
        return [alias for alias in self._tool.spec.secret_aliases if alias not in bound]

    def _host_calls(self) -> HostCalls:
        """Made on demand: a script that never calls out knows no secret and leaves no trace."""
        if self._calls is None:
            from toolhost.tools.host_calls import HostCalls
            from toolhost.tools.nested import NestedRuns

            runner = self._runner
            self._calls = HostCalls.for_run(
                runner.services,
                runner.agents,
                NestedRuns(self._tool, self._options, runner.tools.used_by, runner.run_any),
                self._tool,
                self._options,
                self._limits,
                run_id=self._id,
                seed=self._seed,
                started=self._started,
            )
            on_stop(self._calls.stop)
        return self._calls

    def _answer(self, name: str, args: list[Any]) -> Answer:
        return (self._calls or self._host_calls()).answer(name, args)

    def _masked_details(self, text: str) -> str:
        return self._calls.masked(text, "the details") if self._calls else text

    def _error_of(self, outcome: Outcome) -> RunError | None:
        if failure := outcome.failure:
            return self._error_from(failure)
        if self._options.entry != "invoke":
            return None
        if outcome.is_missing:
            return RunError(kind="script", message="The script has no invoke function.")
        try:
            self._tool.spec.check_result(outcome.value)
        except ResultError:
            return RunError(kind="result", message=self._mismatch(outcome.value))
        return None

    def _error_from(self, failure: Failure) -> RunError:
        if failure.kind == "deadline" and self._is_stopped and self._is_stopped():
            return RunError(kind="stopped", message=STOPPED)
        line, column = failure.line, failure.column
        if line and self._program:
            line, column = self._program.authors_position(failure.file, line, column)
        kind = error_kind(failure.host_code, failure.kind)
        return RunError(kind=kind, message=failure.message, line=line, column=column, file=failure.file)

    def _mismatch(self, value: object) -> str:
        """The message quotes the start of what came, and half a secret could no longer be masked."""
        try:
            self._tool.spec.check_result(self._calls.scope.masker.mask(value) if self._calls else value)
        except ResultError as error:
            return str(error)
        return "The result is not of the declared type."

    def _raw_details(self, outcome: Outcome) -> str:
        if failure := outcome.failure:
            place = self._error_from(failure).place
            self._host_calls().trace.note(f"details() failed: {failure.message}{place and f' ({place})'}")
        if isinstance(outcome.value, str | None):
            return outcome.value or ""
        return json.dumps(outcome.value, ensure_ascii=False)

    def _bare_run(self, arguments: object, outcome: Outcome, error: RunError | None) -> Run:
        options = self._options
        has_context = options.context.model_fields_set
        return Run.model_validate(
            {
                "id": self._id,
                "tool_name": self._tool.spec.tool_name,
                "version": self._tool.version,
                "source": options.source,
                "caller": options.caller.identity,
                "conversation_id": options.turn.conversation_id,
                "parent_id": options.parent_id,
                "started_at": self._started_at,
                "status": "error" if error else "ok",
                "output": None if error else outcome.value,
                "error": error,
                "modules": self._program.versions if self._program else {},
                "logs": [],
                "calls": [],
                "usage": {
                    "cpu_ms": round(outcome.cpu_ms, 3),
                    "wall_ms": round((time.monotonic() - self._started) * 1000, 3),
                    "heap_bytes": outcome.heap_bytes if options.test else None,
                },
                "recording": {
                    "entry": options.entry,
                    "params": arguments,
                    "context": well_formed(options.context.model_dump(exclude_unset=True))
                    if has_context
                    else {},
                    "seed": self._seed,
                    "calls": [],
                    "format": RECORDING_FORMAT,
                },
            }
        )


def _with_payer(options: RunOptions) -> RunOptions:
    """A run that a Python tool makes is paid for as that tool is."""
    payer = current_payer.get()
    return replace(options, meter=payer) if payer and not options.meter else options


def _refused_arguments(tool: Tool, params: object, options: RunOptions, limits: Limits) -> Any:
    """As they came, for the record, if they can be kept."""
    try:
        _, text = checked_arguments(Tool(tool.spec, checks_arguments=False), params, options, limits)
    except ArgumentsError:
        return storable(params) if isinstance(params, str) and len(params) <= limits.arguments_bytes else None
    return well_formed(json.loads(text))
