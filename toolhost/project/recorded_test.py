"""A saved test as a file holds it: the arguments, the replies to its host calls, and the outcome."""

from datetime import UTC, datetime
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field

from toolhost.text import storable
from toolhost.tools.run import Call, EntryPoint, ErrorKind, RecordedCall, Recording, Run, RunError, Usage
from toolhost.tools.saved_tests import MAX_NAME_LENGTH
from toolhost.tools.types.model import NOT_BLANK, Declaration
from toolhost.validation import UtcDatetime

_MADE_BY_ADMINS = ("bench", "cli")
"""Any other run may be a user's, or a replay of one."""
_UNFINISHED = "unfinished"
_ONE_LINE = AfterValidator(lambda name: " ".join(storable(name).split()))


class ExpectedError(Declaration):
    kind: ErrorKind
    message: str


class Outcome(Declaration):
    output: Any = None
    details: str = ""
    custom_raw: str | None = None
    error: ExpectedError | None = None

    @classmethod
    def of(cls, run: Run) -> Self:
        error = run.error and ExpectedError(kind=run.error.kind, message=run.error.message)
        return cls(output=run.output, details=run.details, custom_raw=run.custom_raw, error=error)


class AnsweredCall(Declaration):
    name: str
    args: list[Any] = Field(default=[])
    result: Any = None
    error_code: str | None = Field(default=None, description="`unfinished` if the run ended first.")
    error_message: str | None = None
    start_ms: float = Field(default=0, description="With `ms`, it orders calls that overlapped.")
    ms: float = 0


class RecordedTest(Declaration):
    name: Annotated[str, Field(max_length=MAX_NAME_LENGTH), NOT_BLANK, _ONE_LINE]
    from_production: bool = Field(default=False, description="It may hold people's data.")
    entry: EntryPoint = "invoke"
    params: Any = None
    context: dict[str, Any] = Field(default={})
    expect: Outcome
    calls: list[AnsweredCall] = Field(default=[])
    started_at: UtcDatetime = datetime(2025, 1, 1, tzinfo=UTC)
    clock: list[tuple[int, int]] | None = Field(default=None, description="What `Date` read, and how often.")
    seed: int = Field(default=0, description="Of `Math.random`.")
    format: int = 2

    @classmethod
    def of(cls, name: str, run: Run, recording: Recording) -> Self:
        """What is sealed in `recording` is left behind, so its masks stay masks."""
        recorded = {call.position: call for call in recording.calls}
        calls = []
        for position, call in enumerate(run.calls):
            times = {"start_ms": call.start_ms, "ms": call.ms}
            if kept := recorded.get(position):
                calls.append(dict(kept, **times))
                del calls[-1]["position"], calls[-1]["complete"]
            elif call.error == _UNFINISHED:
                calls.append({"name": call.name, "error_code": _UNFINISHED, **times})
        fields = {key: getattr(recording, key) for key in ("entry", "params", "context", "clock", "seed")}
        return cls.model_validate(
            {
                **fields,
                "name": name,
                "from_production": run.source not in _MADE_BY_ADMINS,
                "expect": Outcome.of(run),
                "calls": calls,
                "started_at": run.started_at,
                "format": recording.format,
            }
        )

    def as_run(self, tool_name: str) -> Run:
        from toolhost.tools.host_calls import shown_name

        recorded = [
            RecordedCall(position=position, **call.model_dump(exclude={"start_ms", "ms"}))
            for position, call in enumerate(self.calls)
            if call.error_code != _UNFINISHED
        ]
        error = self.expect.error
        return Run(
            id="",
            tool_name=tool_name,
            version=None,
            source="replay" if self.from_production else "bench",
            started_at=self.started_at,
            status="error" if error else "ok",
            output=self.expect.output,
            details=self.expect.details,
            custom_raw=self.expect.custom_raw,
            error=error and RunError(kind=error.kind, message=error.message),
            calls=[
                Call(name=shown_name(call.name), ms=call.ms, start_ms=call.start_ms, error=call.error_code)
                for call in self.calls
            ],
            usage=Usage(),
            recording=Recording(
                entry=self.entry,
                params=self.params,
                context=self.context,
                seed=self.seed,
                clock=self.clock,
                calls=recorded,
                format=self.format,
            ),
        )
