"""Counts and logs each run a moment after it ends, so that its caller waits for neither."""

import logging
from collections import deque
from threading import Event, Lock, Thread

from prometheus_client import CollectorRegistry, Counter, Histogram

from toolhost.tools.run import Run
from toolhost.tools.run_log import RunLog, outcome_of

logger = logging.getLogger("toolhost.runs")

REPORT_SECONDS = 0.25
MAX_UNREPORTED = 100_000
"""Reached only if nothing reads the log, which then blocks its writer."""
_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300)


class RunReports:
    def __init__(self, runs: RunLog, registry: CollectorRegistry) -> None:
        self._runs = Counter(
            "toolhost_runs", "Runs that have ended.", ["tool", "source", "outcome"], registry=registry
        )
        self._errors = Counter(
            "toolhost_run_errors", "Failed runs, by error.kind.", ["tool", "kind"], registry=registry
        )
        self._seconds = Histogram(
            "toolhost_run_seconds", "Wall time of runs.", ["tool"], buckets=_BUCKETS, registry=registry
        )
        self._unreported: deque[tuple[str, str, str, str, str | None, float]] = deque(maxlen=MAX_UNREPORTED)
        self._reporting = Lock()
        self._closed = Event()
        self._thread = Thread(target=self._report_until_closed, name="toolhost-reports", daemon=True)
        self._thread.start()
        runs.listeners.append(self._note)

    def catch_up(self) -> None:
        with self._reporting:
            for _ in range(len(self._unreported)):
                self._report(*self._unreported.popleft())

    def close(self) -> None:
        self._closed.set()
        self._thread.join()
        self.catch_up()

    def _note(self, run: Run) -> None:
        kind = run.error.kind if run.error else None
        self._unreported.append((run.id, run.tool_name, run.source, outcome_of(run), kind, run.usage.wall_ms))

    def _report(self, run_id: str, tool: str, source: str, outcome: str, kind: str | None, ms: float) -> None:
        self._runs.labels(tool, source, outcome).inc()
        self._seconds.labels(tool).observe(ms / 1000)
        if kind:
            self._errors.labels(tool, kind).inc()
        fields = {"run_id": run_id, "tool": tool, "source": source, "outcome": outcome, "kind": kind}
        # The other kinds are the script's doing, and its author finds them in the panel.
        level = logging.WARNING if kind in ("internal", "busy") else logging.INFO
        logger.log(level, "Run ended", extra={**fields, "wall_ms": ms, "needs_no_redaction": True})

    def _report_until_closed(self) -> None:
        while not self._closed.wait(REPORT_SECONDS):
            self.catch_up()
