"""What a host function knows of the run that called it."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from threading import Lock
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol, TypeVar

from toolhost.accounts.caller import Caller
from toolhost.accounts.scopes import Grant
from toolhost.context import AttachedFile, Context
from toolhost.errors import DeadlineError, DeniedError, LimitError
from toolhost.limits import Limits
from toolhost.services import Services
from toolhost.vault.masking import Masker

if TYPE_CHECKING:
    from toolhost.bindings.agent_records import Agent
    from toolhost.connections.mcp.definition import McpDefinition
    from toolhost.models.usage.meter import Meter

LogLevel = Literal["log", "debug", "info", "warn", "error"]
State = TypeVar("State")


@dataclass(frozen=True)
class ToolAccess:
    """What the running tool may reach."""

    id: int | None
    """None for a tool that is not stored: a file, or a draft that was never saved."""
    tool_name: str
    script: str
    grants: frozenset[Grant]
    allowed_hosts: tuple[str, ...]
    private_hosts: tuple[str, ...]
    secret_aliases: tuple[str, ...]
    secret_bindings: Mapping[str, str] | None
    """Alias to secret name, where a draft overrides the stored bindings."""
    requires_approval: bool = False
    connection_aliases: tuple[str, ...] = ()
    connection_bindings: Mapping[str, str] | None = None
    """Alias to connection name, likewise."""
    mcp: McpDefinition | None = None


@dataclass(frozen=True)
class TurnInfo:
    """The persona's turn in which a tool runs. Outside one, every field has its default."""

    conversation_id: str | None = None
    model: str | None = None
    depth: int = 0
    """How many `respondTo` calls led here."""
    on_custom_raw: Callable[[str], None] | None = None
    deadline: float | None = None
    """Of the run that this one is nested in, on the clock of `time.monotonic`."""
    files: Sequence[AttachedFile] = ()
    """`context.attachments`. A run outside a turn has them too, if it was given some."""

    def file(self, file_id: object) -> AttachedFile | None:
        return next((file for file in self.files if file.attachment.id == file_id), None)


class Agents(Protocol):
    """Personas are built on tools, so `Toolhost` fills this in from above."""

    def find(self, id_or_name: int | str) -> Agent | None: ...

    def update(self, agent_id: int, changes: Mapping[str, object], author: str) -> Agent: ...

    def respond(
        self, scope: RunScope, agent_id: int, instructions: str | None, whisper: bool
    ) -> dict[str, int]:
        """Posts the persona's answer where the run's context points. Returns the ids of what it posted."""


class NestedReply(NamedTuple):
    run_id: str
    value: object
    """The other run's output, or the ToolhostError to throw."""


class OtherTools(Protocol):
    """The runner fills this in from above."""

    def call(self, scope: RunScope, name: str, params: object) -> NestedReply: ...

    def sharing_limits(self, scope: RunScope) -> AbstractContextManager[None]:
        """The calls of runs that begin in the block count towards this run's depth and number."""


@dataclass
class RunScope:
    """Shared by the threads of one run, as `fetch` calls overlap."""

    services: Services
    agents: Callable[[], Agents]
    other_tools: OtherTools
    run_id: str
    tool: ToolAccess
    context: Context
    caller: Caller
    turn: TurnInfo
    limits: Limits
    deadline: float
    """On the clock of `time.monotonic`."""
    masker: Masker
    log: Callable[[LogLevel, str], object]
    outer_meter: Meter | None = None
    is_hook: bool = False
    """A prompt hook may only read."""
    custom_raw: str | None = None
    spent: Counter[str] = field(default_factory=Counter)
    """`http_requests` goes into the run's usage."""
    at_end: dict[object, Callable[[], None]] = field(default_factory=dict)
    """Called once the script has ended, when the masker knows all that it will. One for each key."""
    own_meter: Meter | None = field(default=None, init=False)
    _states: dict[type, Any] = field(default_factory=dict)
    _lock: Lock = field(default_factory=Lock)

    @property
    def meter(self) -> Meter:
        """Made when a model is first asked."""
        from toolhost.models.usage.meter import Meter, Party

        with self._lock:
            if self.own_meter is None:
                outer = self.outer_meter or Meter(self.caller, self.context)
                self.own_meter = outer.nested(tool=Party.of(self.tool.id, self.tool.tool_name))
            return self.own_meter

    def seconds_left(self) -> float:
        """The longest that a host function may wait."""
        left = self.deadline - time.monotonic()
        if left <= 0:
            raise DeadlineError(f"The run took longer than {self.limits.wall_seconds:g} s.")
        return left

    def spend(self, what: str, amount: int = 1) -> None:
        with self._lock:
            self.spent[what] += amount

    def spend_one(self, what: str, limit: int, refusal: LimitError) -> None:
        with self._lock:
            if self.spent[what] >= limit:
                raise refusal
            self.spent[what] += 1

    def require_grant(self, grant: Grant, action: str) -> None:
        if grant not in self.tool.grants:
            raise DeniedError(
                f"Permission denied: {action} needs the {grant} grant, which an admin can give."
            )

    def state(self, kind: type[State]) -> State:
        """A binding's own notes on this run, made with `kind()` on first use."""
        with self._lock:
            if kind not in self._states:
                self._states[kind] = kind()
            state: State = self._states[kind]
            return state
