"""What a serving process adds to a Toolhost: background jobs, metrics, and word of its own health."""

import shutil
import time
from pathlib import Path

from prometheus_client import CollectorRegistry, ProcessCollector, disable_created_metrics, generate_latest

from toolhost.errors import SecretError, UnavailableError
from toolhost.host import Toolhost
from toolhost.limits import MB
from toolhost.operations.background import Background
from toolhost.operations.gauges import Gauges
from toolhost.operations.run_reports import RunReports

LEAST_FREE_BYTES = 4 * MB
"""As much as SQLite's log grows to between two checkpoints."""


class Node:
    def __init__(self, host: Toolhost) -> None:
        self.host = host
        self.background = Background(host)
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self._registry = CollectorRegistry()
        self._registry.register(Gauges(host, self.checks))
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

    def metrics(self) -> bytes:
        self._reports.catch_up()
        return generate_latest(self._registry)

    def close(self) -> None:
        """Waits for the runs in flight, also those of jobs and of clients that have left."""
        deadline = time.monotonic() + self.host.settings.limits.wall_seconds
        self.background.close()
        while self.host.pool.busy and time.monotonic() < deadline:
            time.sleep(0.05)
        self._reports.close()
