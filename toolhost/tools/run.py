"""What goes into a run, and what comes out of it at every interface."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any, Literal, cast, get_args

from pydantic import BaseModel, Field, GetPydanticSchema, JsonValue
from pydantic.json_schema import SkipJsonSchema

from toolhost.accounts.caller import Caller, CallerIdentity
from toolhost.bindings.function import HostFunction
from toolhost.bindings.scope import LogLevel, RunScope, TurnInfo
from toolhost.context import Context
from toolhost.errors import place_of
from toolhost.tools.timeline import Timeline

if TYPE_CHECKING:
    from toolhost.models.usage.meter import Meter
    from toolhost.tools.nested import Draft, Nesting

EntryPoint = Literal["invoke", "customSystemMessage", "customContext"]
Source = Literal[
    "python", "cli", "rest", "mcp", "openapi", "persona", "automation", "bench", "test", "replay"
]
ErrorKind = Literal[
    "syntax",
    "script",
    "arguments",
    "result",
    "timeout",
    "memory",
    "deadline",
    "stopped",
    "limit",
    "http_limit",
    "http",
    "blocked",
    "secret",
    "connection",
    "sql",
    "permission",
    "model",
    "budget",
    "forum",
    "busy",
    "internal",
]
MAX_MESSAGE_LENGTH = 10_000
RECORDING_FORMAT = 2

UncheckedJson = Annotated[JsonValue, GetPydanticSchema(lambda _type, schema_of: schema_of(Any))]
"""SkipValidation would serialise it through a copy, which takes eight times as long."""


def error_kind(code: str | None, otherwise: ErrorKind) -> ErrorKind:
    return cast("ErrorKind", code) if code in get_args(ErrorKind) else otherwise


def new_run_id(started_at: datetime) -> str:
    return first_run_id(started_at) + os.urandom(9).hex()


def first_run_id(moment: datetime) -> str:
    """Ids sort by time: those of runs from `moment` on are greater than this."""
    return f"{max(0, int(moment.timestamp() * 1_000_000)):014x}"


class RunError(BaseModel):
    kind: ErrorKind
    message: str
    line: int | None = None
    column: int | None = None
    file: str | None = Field(default=None, description="The library that the line is in, as lib/NAME.")

    @property
    def place(self) -> str:
        return place_of(self.line, self.column, self.file)


class LogLine(BaseModel):
    level: LogLevel
    message: str


class Call(BaseModel):
    name: str
    ms: float
    start_ms: float = Field(description="Since the run began.")
    error: str | None = Field(default=None, description="The code of the error that the call threw.")
    run_id: str | None = Field(default=None, description="For `tools.NAME`, the run that it made.")


class Usage(BaseModel):
    cpu_ms: float = 0
    wall_ms: float = 0
    http_requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float = Field(default=0, description="Of its model requests, in US dollars.")
    heap_bytes: int | None = Field(default=None, description="Measured in test runs only.")


class RecordedCall(BaseModel):
    """A host call with what went in and out, masked. Bytes are written as {"$bytes": base64}."""

    position: int
    """Its place in `Run.calls`."""
    name: str
    args: list[JsonValue]
    result: JsonValue = None
    error_code: str | None = None
    error_message: str | None = None
    complete: bool = True
    """False where the values were too large to keep."""


class Recording(BaseModel):
    """All that a run got from outside: enough to show its trace and to run it again offline."""

    entry: EntryPoint = "invoke"
    params: UncheckedJson = None
    context: dict[str, Any] = {}
    seed: int
    clock: list[tuple[int, int]] | None = None
    """In test runs, what `Date` read: pairs of a time in ms and how often in a row."""
    calls: list[RecordedCall] = []
    sealed: str | None = None
    """Encrypted: the values that were masked for only looking like credentials. A replay restores them."""
    format: int = 1
    """In format 1, such values were masked like secrets, in the result too."""


class Run(BaseModel):
    id: str
    tool_name: str
    version: int | None = Field(description="Null for a draft, a file or a Python tool.")
    source: Source
    caller: CallerIdentity | None = Field(default=None, description="Null for a run of an earlier release.")
    conversation_id: str | None = Field(default=None, description="Of the persona's turn that made the run.")
    parent_id: str | None = Field(default=None, description="The run that called this tool.")
    started_at: datetime
    status: Literal["ok", "error"]
    output: UncheckedJson = None
    details: str = Field(default="", description="Sanitised HTML.")
    custom_raw: str | None = None
    error: RunError | None = None
    logs: list[LogLine] = []
    calls: list[Call] = []
    usage: Usage
    modules: dict[str, str] = Field(default={}, description="The version of each library and package used.")

    # Excluded, because a caller who may run a tool may not see all that the tool read.
    recording: SkipJsonSchema[Recording | None] = Field(default=None, exclude=True, repr=False)

    @property
    def hook(self) -> EntryPoint | None:
        """The prompt hook that ran, or None for a call of the tool."""
        return self.recording.entry if self.recording and self.recording.entry != "invoke" else None


@dataclass(frozen=True)
class Replay:
    """Stands in for the world: the clock, the random seed and every host call that is not LOCAL."""

    seed: int
    started_at: datetime
    clock: Sequence[tuple[int, int]] | None
    answer: Callable[[RunScope, HostFunction, Sequence[object]], object]
    timeline: Timeline = field(default_factory=Timeline)

    def readings(self) -> list[tuple[int, int]]:
        """What `Date` gives. Where the clock was not recorded, it stands at the start of the run."""
        return list(self.clock or [(int(self.started_at.timestamp() * 1000), 1)])


_NOBODY = Context()
_NO_TURN = TurnInfo()


@dataclass(frozen=True)
class RunOptions:
    source: Source = "python"
    entry: EntryPoint = "invoke"
    context: Context = _NOBODY
    caller: Caller = field(kw_only=True)
    turn: TurnInfo = _NO_TURN
    test: bool = False
    """Also measure the heap and record the clock."""
    simulate_writes: bool = False
    connection_bindings: Mapping[str, str] | None = None
    secret_bindings: Mapping[str, str] | None = None
    replay: Replay | None = None
    meter: "Meter | None" = None
    """Of the turn or the run that made this one."""
    nesting: "Nesting | None" = None
    """Where another tool calls this one."""
    drafts: "Mapping[str, Draft] | None" = None
    """By tool_name, the tools that a draft calls in place of the stored ones."""

    @property
    def parent_id(self) -> str | None:
        return self.nesting.parent_id if self.nesting else None
