"""Counts and logs each run a moment after it ends, so that its caller waits for neither."""

import logging
from collections import deque
from threading import Event, Lock, Thread
from typing import NamedTuple

from prometheus_client import CollectorRegistry, Counter, Histogram

from toolhost.tools.run import Run
from toolhost.tools.run_log import RunLog, outcome_of

logger = logging.getLogger("toolhost.runs")

REPORT_SECONDS = 0.25
MAX_UNREPORTED = 100_000
"""Reached only if nothing reads the log, which then blocks its writer."""
_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300)


class _Report(NamedTuple):
    run_id: str
    tool: str
    source: str
    outcome: str
    kind: str | None
    hook: str | None
    wall_ms: float


class RunReports:
    def __init__(self, runs: RunLog, registry: CollectorRegistry) -> None:
        self._runs = Counter(
            "toolhost_runs",
            "Calls of tools that have ended.",
            ["tool", "source", "outcome"],
            registry=registry,
        )
        self._hooks = Counter(
            "toolhost_hook_runs", "Runs of prompt hooks.", ["tool", "hook", "outcome"], registry=registry
        )
        self._errors = Counter(
            "toolhost_run_errors", "Failed runs, by error.kind.", ["tool", "kind"], registry=registry
        )
        self._seconds = Histogram(
            "toolhost_run_seconds", "Wall time of runs.", ["tool"], buckets=_BUCKETS, registry=registry
        )
        self._unreported: deque[_Report] = deque(maxlen=MAX_UNREPORTED)
        self._reporting = Lock()
        self._closed = Event()
        self._thread = Thread(target=self._report_until_closed, name="toolhost-reports", daemon=True)
        self._thread.start()
        runs.listeners.append(self._note)

    def catch_up(self) -> None:
        with self._reporting:
            for _ in range(len(self._unreported)):
                self._report(self._unreported.popleft())

    def close(self) -> None:
        self._closed.set()
        self._thread.join()
        self.catch_up()

    def _note(self, run: Run) -> None:
        kind = run.error.kind if run.error else None
        self._unreported.append(
            _Report(run.id, run.tool_name, run.source, outcome_of(run), kind, run.hook, run.usage.wall_ms)
        )

    def _report(self, run: _Report) -> None:
        if run.hook:
            self._hooks.labels(run.tool, run.hook, run.outcome).inc()
        else:
            self._runs.labels(run.tool, run.source, run.outcome).inc()
            self._seconds.labels(run.tool).observe(run.wall_ms / 1000)
        if run.kind:
            self._errors.labels(run.tool, run.kind).inc()
        # The other kinds are the script's doing, and its author finds them in the panel.
        level = logging.WARNING if run.kind in ("internal", "busy") else logging.INFO
        logger.log(level, "Run ended", extra={**run._asdict(), "needs_no_redaction": True})

    def _report_until_closed(self) -> None:
        while not self._closed.wait(REPORT_SECONDS):
            self.catch_up()
