"""The runs that one run makes with `tools.NAME`. They share its caller, its deadline and one allowance."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field, replace
from threading import Condition
from typing import TYPE_CHECKING

from toolhost.bindings.scope import NestedReply, RunScope
from toolhost.errors import DeniedError, LimitError, NotFoundError, ToolhostError
from toolhost.text import clip
from toolhost.tools.run import Run, RunOptions
from toolhost.tools.spec import Tool

if TYPE_CHECKING:
    from toolhost.tools.python import PythonTool

EXTRA_WORKERS = 7
"""Each run can always have one call under way. All further ones, at any depth, share these."""


@dataclass
class Allowance:
    """Of the outermost run and all that it leads to."""

    calls_made: int = 0
    extra_workers: int = EXTRA_WORKERS
    changed: Condition = field(default_factory=Condition)


@dataclass(frozen=True)
class Nesting:
    parent_id: str
    depth: int
    allowance: Allowance


@dataclass(frozen=True)
class Draft:
    """A tool that is not stored as it is, with what its aliases are bound to."""

    tool: Tool
    secrets: Mapping[str, str]
    connections: Mapping[str, str]


_above: ContextVar[Nesting | None] = ContextVar("above", default=None)
"""For the runs that a persona's turn or a Python tool makes beneath another run."""


class NestedRunError(ToolhostError):
    """The other run's error, under its kind."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.code = kind


class NestedRuns:
    def __init__(
        self,
        tool: Tool,
        options: RunOptions,
        find_used: Callable[[int | None, str], Tool],
        run: Callable[[Tool | PythonTool, object, RunOptions], Run],
    ) -> None:
        """`find_used` gives the tool that the one with this id knows by this name."""
        self._tool = tool
        self._options = options
        self._find_used = find_used
        self._run = run
        above = options.nesting or _above.get()
        self._allowance = above.allowance if above else Allowance()
        self._depth = above.depth + 1 if above else 1
        # Each call has a thread of its own, which would know nothing of Stop.
        self._context = copy_context()
        self._under_way = 0
        self._is_closed = False

    def overlaps(self, name: str) -> bool:
        try:
            return self._find(name).signature.parallel_safe
        except ToolhostError:
            # The call itself says why. In a replay the tool need not exist, and its calls may have raced.
            return True

    def call(self, scope: RunScope, name: str, params: object) -> NestedReply:
        other, draft, options = self._find(name), self._draft(name), self._options
        self._check_rights(other)
        if self._depth > scope.limits.tool_depth:
            raise LimitError(f"Tools can call tools only {scope.limits.tool_depth} levels deep.")
        nested = RunOptions(
            options.source,
            context=options.context,
            caller=options.caller,
            turn=replace(options.turn, deadline=scope.deadline, on_custom_raw=None),
            simulate_writes=options.simulate_writes,
            secret_bindings=draft.secrets if draft else None,
            connection_bindings=draft.connections if draft else None,
            meter=scope.meter,
            nesting=self._nesting(scope),
            drafts=options.drafts if draft else None,
        )

        def run_other() -> Run:
            with self._worker(scope), self.sharing_limits(scope):
                return self._run(other, params, nested)

        run = self._context.copy().run(run_other)
        return NestedReply(
            run.id, NestedRunError(run.error.kind, run.error.message) if run.error else run.output
        )

    @contextmanager
    def sharing_limits(self, scope: RunScope) -> Iterator[None]:
        token = _above.set(self._nesting(scope))
        try:
            yield
        finally:
            _above.reset(token)

    def close(self) -> None:
        """The script has ended, so the calls that wait for a worker do not begin."""
        with self._allowance.changed:
            self._is_closed = True
            self._allowance.changed.notify_all()

    def _nesting(self, scope: RunScope) -> Nesting:
        return Nesting(scope.run_id, self._depth, self._allowance)

    def _find(self, name: str) -> Tool | PythonTool:
        offered, shown = self._tool.for_code, clip(name, 100)
        if offered is not None:
            if (found := offered(name)) is None:
                raise NotFoundError(f"There is no tool named {shown!r}. Look for one with search_tools.")
            return found
        if name not in self._tool.spec.uses:
            raise DeniedError(f"Permission denied: {shown} is not listed under this tool's `uses`.")
        if draft := self._draft(name):
            return draft.tool
        try:
            return self._find_used(self._tool.id, name)
        except NotFoundError:
            raise NotFoundError(f"There is no tool named {shown!r} to call. Save it first.") from None

    def _draft(self, name: str) -> Draft | None:
        return (self._options.drafts or {}).get(name)

    def _check_rights(self, other: Tool | PythonTool) -> None:
        name, caller = other.signature.tool_name, self._options.caller
        if other.signature.requires_approval:
            raise DeniedError(f"Permission denied: {name} needs approval, so it can only be called directly.")
        if not isinstance(other, Tool):
            return
        if not other.enabled:
            raise DeniedError(f"The tool {name} is disabled.")
        is_for_persona = caller.trusted or self._options.source == "persona"
        if not (caller.persona_may_run if is_for_persona else caller.scopes.may_run)(other.spec):
            raise DeniedError(f"Permission denied: {caller.actor} may not run {name}.")

    @contextmanager
    def _worker(self, scope: RunScope) -> Iterator[None]:
        allowance, limit = self._allowance, scope.limits.tool_calls
        with allowance.changed:
            while self._under_way and not allowance.extra_workers:
                if self._is_closed:
                    raise LimitError("The call did not begin, as the script had ended.")
                allowance.changed.wait(scope.seconds_left())
            if allowance.calls_made >= limit:
                raise LimitError(f"A run and the tools that it calls can make at most {limit} tool calls.")
            allowance.calls_made += 1
            allowance.extra_workers -= self._under_way > 0
            self._under_way += 1
        try:
            yield
        finally:
            with allowance.changed:
                self._under_way -= 1
                allowance.extra_workers += self._under_way > 0
                allowance.changed.notify_all()
