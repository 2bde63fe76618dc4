"""A run, laid out for the trace macro."""

import mimetypes
from collections.abc import Iterable
from dataclasses import dataclass
from html import escape

from toolhost.bindings.catalog import find_function
from toolhost.bindings.function import Effect
from toolhost.limits import MB, Limits
from toolhost.models.tokens import count_tokens
from toolhost.personas.results import cut, result_text
from toolhost.tools.code import is_code
from toolhost.tools.recording import BYTES_KEY
from toolhost.tools.run import Call, RecordedCall, Run
from toolhost.tools.run_log import RunOutcome, outcome_of
from toolhost.web.current import current_host
from toolhost.web.html.prose import markdown, own_images, upload_path
from toolhost.web.panel.formats import MAX_SHOWN, duration, number, shortened, size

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
    def writes(self) -> bool:
        function = find_function(self.recorded.name) if self.recorded else None
        return function is not None and function.effect is Effect.WRITE

    @property
    def subject(self) -> str:
        """The first argument, where that is a URL, a key or a query. For SQL, it follows the alias."""
        args = self.recorded.args[self.call.name == "sql.query" :] if self.recorded else []
        first = args[0] if args else ""
        return str(first)[:200] if isinstance(first, str | int) else ""


@dataclass(frozen=True)
class TraceView:
    outcome: RunOutcome
    code: str
    """A model's own, for a run of `run_code`."""
    model_text: str
    tokens: int
    details: str
    custom_raw: str
    """Like `details`, sanitised HTML."""
    gauges: list[Gauge]
    steps: list[Step]
    shown_per_value: int


def trace_of(run: Run, limits: Limits | None = None) -> TraceView:
    recorded = {call.position: call for call in run.recording.calls} if run.recording else {}
    whole = max(run.usage.wall_ms, 0.001)
    text = _model_text(run)
    return TraceView(
        outcome=outcome_of(run),
        code=_code_of(run),
        model_text=text,
        tokens=count_tokens(text),
        details=_with_recorded_images(own_images(run.details), recorded.values()),
        custom_raw=_with_recorded_images(markdown(shortened(run.custom_raw or "")), recorded.values()),
        gauges=_gauges(run, limits or current_host().settings.limits),
        steps=[
            Step(call, recorded.get(position), call.start_ms / whole, call.ms / whole)
            for position, call in enumerate(run.calls)
        ],
        shown_per_value=min(MAX_SHOWN, SHOWN_FOR_ALL_CALLS // max(1, 2 * len(recorded))),
    )


def _code_of(run: Run) -> str:
    params = run.recording.params if run.recording and is_code(run) else None
    return str(params.get("code", "")) if isinstance(params, dict) else ""


def _model_text(run: Run) -> str:
    """A hook adds its text to the prompt. One that fails, or gives anything else, adds nothing."""
    if run.recording and run.recording.entry != "invoke":
        return run.output if isinstance(run.output, str) else ""
    return cut(result_text(run))


def _with_recorded_images(html: str, calls: Iterable[RecordedCall]) -> str:
    """A simulated upload is stored nowhere, so the run's own uploads are drawn from its recording."""
    for call in calls:
        match call.name, call.args, call.result:
            case "upload.create", [_, content], {"short_url": str(short_url)}:
                encoded = content.get(BYTES_KEY) if isinstance(content, dict) else content
                source = escape(f"data:{mimetypes.guess_type(f'/{short_url}')[0]};base64,{encoded}")
                html = html.replace(f'<img src="{upload_path(short_url)}"', f'<img src="{source}"', 1)
    return html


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
