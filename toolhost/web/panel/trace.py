"""A run, laid out for the trace macro."""

from dataclasses import dataclass

from toolhost.limits import MB, Limits
from toolhost.personas.results import cut, result_text
from toolhost.services.tokens import count_tokens
from toolhost.tools.run import Call, RecordedCall, Run
from toolhost.tools.run_log import RunOutcome, outcome_of
from toolhost.web.current import current_host
from toolhost.web.panel.formats import MAX_SHOWN, duration, number, size
from toolhost.web.panel.prose import own_images

SHOWN_FOR_ALL_CALLS = 1_000_000
"""Characters. A recording can hold more than a page can."""


@dataclass(frozen=True)
class Gauge:
    label: str
    used: str
    limit: str
    fraction: float


@dataclass(frozen=True)
class Step:
    call: Call
    recorded: RecordedCall | None
    start: float
    length: float
    """Like `start`, a fraction of the whole run."""

    @property
    def subject(self) -> str:
        """The first argument, where that is a URL, a key or a query."""
        first = self.recorded.args[0] if self.recorded and self.recorded.args else ""
        return str(first)[:200] if isinstance(first, str | int) else ""


@dataclass(frozen=True)
class TraceView:
    outcome: RunOutcome
    model_text: str
    tokens: int
    details: str
    gauges: list[Gauge]
    steps: list[Step]
    shown_per_value: int


def trace_of(run: Run, limits: Limits | None = None) -> TraceView:
    recorded = {call.position: call for call in run.recording.calls} if run.recording else {}
    whole = max(run.usage.wall_ms, 0.001)
    text = _model_text(run)
    return TraceView(
        outcome=outcome_of(run),
        model_text=text,
        tokens=count_tokens(text),
        details=own_images(run.details),
        gauges=_gauges(run, limits or current_host().settings.limits),
        steps=[
            Step(call, recorded.get(position), call.start_ms / whole, call.ms / whole)
            for position, call in enumerate(run.calls)
        ],
        shown_per_value=min(MAX_SHOWN, SHOWN_FOR_ALL_CALLS // max(1, 2 * len(recorded))),
    )


def _model_text(run: Run) -> str:
    """A hook adds its text to the prompt. One that fails, or gives anything else, adds nothing."""
    if run.recording and run.recording.entry != "invoke":
        return run.output if isinstance(run.output, str) else ""
    return cut(result_text(run))


def _gauges(run: Run, limits: Limits) -> list[Gauge]:
    """A run that a limit ended reports no usage of it, and is drawn as full."""
    usage, ended_by = run.usage, run.error and run.error.kind
    measures = (
        ("CPU", limits.cpu_ms if ended_by == "timeout" else usage.cpu_ms, limits.cpu_ms, duration),
        (
            "Heap",
            limits.heap_mb * MB if ended_by == "memory" else usage.heap_bytes,
            limits.heap_mb * MB,
            size,
        ),
        ("Requests", usage.http_requests, limits.http_requests, number),
    )
    return [
        Gauge(label, shown(used), shown(limit), min(1, used / limit))
        for label, used, limit, shown in measures
        if used is not None
    ]
