"""Answers a script's calls. Every count, permission check and record is made here, outside the worker."""

import logging
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Self, TypeVar

from pydantic import BaseModel
from pydantic_core import to_json

from toolhost.bindings.catalog import FOR_CODE, find_function
from toolhost.bindings.function import Effect, HostFunction
from toolhost.bindings.scope import Agents, NestedReply, RunScope, ToolAccess
from toolhost.errors import DeadlineError, DeniedError, LimitError, ToolhostError
from toolhost.limits import Limits
from toolhost.sandbox.invocation import Answer
from toolhost.sandbox.values import Encoded
from toolhost.sandbox.wire import WireError
from toolhost.services import Services
from toolhost.text import storable
from toolhost.tools.nested import NestedRuns
from toolhost.tools.recording import sealed
from toolhost.tools.run import Run, RunOptions
from toolhost.tools.runtime_calls import RuntimeCalls
from toolhost.tools.spec import Tool
from toolhost.tools.trace import RECORDING_BYTES, TEST_RECORDING_BYTES, Trace
from toolhost.vault.masking import MASK, Masker

logger = logging.getLogger(__name__)

Value = TypeVar("Value")

_READ_OUR_DATA = {
    "context",
    "crypto",
    "discourse",
    "index",
    "secrets",
    "sleep",
    "storage",
    "subtle",
    "upload",
    "vars",
}
"""The bindings whose reads have no effect anywhere. A request or a prompt may have one."""


class HostCalls:
    def __init__(
        self, scope: RunScope, options: RunOptions, trace: Trace, seed: int, nested: NestedRuns, is_code: bool
    ) -> None:
        self._is_code = is_code
        self.scope = scope
        self._options = options
        self.trace = trace
        self._runtime = RuntimeCalls(scope, options, trace, seed, nested)
        self._calls_made = 0
        self._changed: set[str] = set()

    @classmethod
    def for_run(
        cls,
        services: Services,
        agents: Callable[[], "Agents"],
        nested: NestedRuns,
        tool: Tool,
        options: RunOptions,
        limits: Limits,
        *,
        run_id: str,
        seed: int,
        started: float,
    ) -> Self:
        masker = Masker()
        if options.replay:
            # A replay gets the mask in place of each secret, so its encodings must be hidden alike.
            masker.add(MASK)
        recording_bytes = TEST_RECORDING_BYTES if options.test else RECORDING_BYTES
        trace = Trace(masker, limits.console_bytes, recording_bytes, started)
        scope = RunScope(
            services=services,
            agents=agents,
            other_tools=nested,
            run_id=run_id,
            tool=_access_of(tool, options),
            context=options.context,
            caller=options.caller,
            turn=options.turn,
            limits=limits,
            deadline=started + limits.wall_seconds,
            masker=masker,
            log=trace.log,
            outer_meter=options.meter,
            is_hook=options.entry != "invoke",
        )
        return cls(scope, options, trace, seed, nested, is_code=tool.for_code is not None)

    def complete(self, run: Run) -> None:
        """Adds what the calls left behind, and masks all that the run holds."""
        scope, mask = self.scope, self.scope.masker.mask
        self._runtime.await_nested()
        self.trace.close()
        self._runtime.stop_requests(has_failed=run.error is not None)
        for finish in scope.at_end.values():
            try:
                finish()
            except ToolhostError as error:
                scope.log("warn", str(error))
        run.output = self.masked(run.output, "the result")
        if run.error:
            run.error.message = mask(run.error.message)
        elif scope.custom_raw:
            run.custom_raw = storable(self.masked(scope.custom_raw, "the custom raw text"))
        run.usage.http_requests = scope.spent["http_requests"]
        for name, amount in scope.own_meter.usage if scope.own_meter else ():
            setattr(run.usage, name, amount)
        if recording := run.recording:
            recording.clock = self._runtime.clock or None
            if originals := self.trace.fill(recording):
                try:
                    recording.sealed = sealed(originals, scope.services.cipher)
                except ToolhostError as error:
                    self.trace.note(f"A replay of this run will get {MASK} for its cookies. {error}")
        run.logs, run.calls = self.trace.logs(), self.trace.calls()

    def masked(self, value: Value, what: str) -> Value:
        with self._noting_changes(what):
            return self.scope.masker.mask(value)

    @contextmanager
    def _noting_changes(self, what: str) -> Iterator[None]:
        before = self.scope.masker.changes
        yield
        if self.scope.masker.changes > before and what not in self._changed:
            self._changed.add(what)
            self.trace.note(f"Masking replaced a secret with {MASK} in {what}.")

    def stop(self) -> None:
        """From any thread. No further call may wait, and those that wait for the network or a timer end."""
        from toolhost.egress import Cancellation

        self.scope.deadline = time.monotonic()
        self.scope.state(Cancellation).cancel()
        self._runtime.wake()

    def answer(self, name: str, args: list[Any]) -> Answer:
        try:
            if name == "_take":
                return self._runtime.take(args)
            if name.startswith("_"):
                return Answer(self._runtime.answer(name, args, self._prepare))
            return self._prepare(name, args)()
        except DeadlineError:
            raise
        except ToolhostError as error:
            return Answer(str(error), error.code)

    def _prepare(self, name: str, args: list[Any]) -> Callable[[], Answer]:
        function = find_function(name)
        if function is None:
            raise WireError
        if self._is_code and name.partition(".")[0] not in FOR_CODE:
            raise DeniedError(f"Permission denied: a model's code cannot use {shown_name(name)}.")
        self._calls_made += 1
        if self._calls_made > self.scope.limits.host_calls:
            raise LimitError(f"Tool made more than {self.scope.limits.host_calls:,} host calls")
        position = self.trace.begin_call(shown_name(name))
        return lambda: self._perform(function, args, position)

    def _perform(self, function: HostFunction, args: list[Any], position: int | None) -> Answer:
        is_local = function.effect is Effect.LOCAL
        cpu_before = time.thread_time()
        is_request = function.name.startswith(("http.", "fetch."))
        options = args[1] if is_request and len(args) > 1 else None
        self.scope.masker.learn_from_request(options)
        reply, run_id = self._reply(function, args), None
        if isinstance(reply, NestedReply):
            run_id, reply = reply
            if not isinstance(reply, ToolhostError):
                reply = Encoded(reply, to_json(reply, inf_nan_mode="null").decode())
        error = reply if isinstance(reply, ToolhostError) else None
        if is_request and isinstance(reply, dict) and "body" in reply and not self._options.replay:
            is_post = function.name == "http.post" or (
                isinstance(options, dict) and options.get("method") == "POST"
            )
            self.scope.masker.learn_from_answer(args, reply["body"], is_post=is_post)
        if not is_local:
            self.trace.note_lookalikes(args, None if error else reply)
        if position is not None:
            self.trace.end_call(position, error, run_id)
            if not is_local:
                self.trace.record_call(position, function.name, args, reply)
        # Past the deadline, a call that was cut short must not look like the outside's fault.
        self.scope.seconds_left()
        cpu_seconds = time.thread_time() - cpu_before if function.computes else 0
        return Answer(str(error), error.code, cpu_seconds) if error else Answer(reply, None, cpu_seconds)

    def _reply(self, function: HostFunction, args: list[Any]) -> object:
        options = self._options
        try:
            if options.entry != "invoke":
                _check_in_hook(function, options.entry, self.scope.tool)
            if options.replay and function.effect is not Effect.LOCAL:
                return options.replay.answer(self.scope, function, args)
            # A binding masks what it posts, uploads or asks of a model.
            with self._noting_changes(f"what {shown_name(function.name)} was given"):
                return _plain(function.call(self.scope, args, simulated=options.simulate_writes))
        except ToolhostError as error:
            return error
        except Exception:
            # Only the run's own masker knows the tokens that it fetched.
            trace = self.scope.masker.mask_text(traceback.format_exc().rstrip())
            logger.error("%s failed\n%s", function.name, trace, extra={"run_id": self.scope.run_id})
            return ToolhostError(f"{function.name} failed inside toolhost. The server's log has the cause.")


def _check_in_hook(function: HostFunction, hook: str, tool: ToolAccess) -> None:
    """A hook, and the top-level code before it, runs in every turn, whether or not the tool is called."""
    if function.effect is Effect.WRITE:
        raise DeniedError(f"Permission denied: {hook} may only read, and {function.name} writes.")
    is_harmless = function.effect is Effect.LOCAL or function.name.partition(".")[0] in _READ_OUR_DATA
    if tool.requires_approval and not is_harmless:
        raise DeniedError(
            f"Permission denied: this tool needs approval, so it may use {shown_name(function.name)} "
            "only in a call that has been approved."
        )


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
        requires_approval=spec.requires_approval,
        connection_aliases=spec.connections,
        mcp=spec.mcp,
        connection_bindings=options.connection_bindings,
    )


def shown_name(name: str) -> str:
    """A call made for a global by its JavaScript, such as `sleep._for`, is listed as the author knows it."""
    binding, _, member = name.partition(".")
    return binding if member.startswith("_") and binding != "tools" else name


def _plain(value: object) -> object:
    if isinstance(value, NestedReply):
        return value
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", by_alias=True)
    if isinstance(value, dict):
        return {key: _plain(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(member) for member in value]
    return value
