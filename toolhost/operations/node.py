"""What a serving process adds to a Toolhost: background jobs, metrics, and word of its own health."""

import shutil
import time
from collections.abc import Callable
from pathlib import Path

from prometheus_client import CollectorRegistry, Metric, ProcessCollector, disable_created_metrics

from toolhost.errors import SecretError, UnavailableError
from toolhost.host import Toolhost
from toolhost.limits import MB
from toolhost.operations.background import Background
from toolhost.operations.gauges import ProcessGauges, site_gauges
from toolhost.operations.run_reports import RunReports

LEAST_FREE_BYTES = 4 * MB
"""As much as SQLite's log grows to between two checkpoints."""


class Node:
    def __init__(
        self,
        host: Toolhost,
        total_metrics: Callable[[], list[Metric]] | None = None,
        *,
        catches_up: bool = True,
    ) -> None:
        """`total_metrics` adds up the `own_metrics` of the server's processes. One of them `catches_up`."""
        self.host = host
        self.background = Background(host, catches_up=catches_up)
        self._total_metrics = total_metrics or self.own_metrics
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self._registry = CollectorRegistry()
        self._registry.register(ProcessGauges(host))
        ProcessCollector(registry=self._registry)
        self._reports = RunReports(host.runs, self._registry)

    def checks(self) -> dict[str, str]:
        """Each is "ok" or a problem, in words that anyone may read."""
        database = secret_key = "ok"
        try:
            self.host.services.cipher.verify()
        except UnavailableError:
            database, secret_key = "cannot be used", "unknown"
        except SecretError:
            secret_key = "is not the database's; was the key rotated?"
        if database == "ok" and self.host.services.jobs.writes_fail:
            database = "refuses writes"
        jobs = self.background.problem or "ok"
        return {"database": database, "disk": self._disk(), "secret_key": secret_key, "jobs": jobs}

    def _disk(self) -> str:
        """A trial write would prove little: SQLite takes small ones while its log has room inside."""
        settings, database = self.host.settings, self.host.services.database
        places = [] if settings.uploads_url else [settings.home]
        if database.is_sqlite and database.url.database:
            places.append(Path(database.url.database))
        try:
            is_full = any(shutil.disk_usage(place).free < LEAST_FREE_BYTES for place in places)
        except OSError:
            return "cannot be used"
        return "is full" if is_full else "ok"

    def own_metrics(self) -> list[Metric]:
        self._reports.catch_up()
        return list(self._registry.collect())

    def collect(self) -> list[Metric]:
        """All that Prometheus is told."""
        return [*self._total_metrics(), *site_gauges(self.host.services, self.checks())]

    def close(self) -> None:
        """Waits for the runs in flight, also those of jobs and of clients that have left."""
        deadline = time.monotonic() + self.host.settings.limits.wall_seconds
        self.background.close()
        while self.host.pool.busy and time.monotonic() < deadline:
            time.sleep(0.05)
        self._reports.close()
