"""What a serving process adds to a Toolhost: background jobs, metrics, and word of its own health."""

import time

from prometheus_client import CollectorRegistry, ProcessCollector, disable_created_metrics, generate_latest

from toolhost.errors import SecretError, UnavailableError
from toolhost.host import Toolhost
from toolhost.operations.background import Background
from toolhost.operations.gauges import Gauges
from toolhost.operations.run_reports import RunReports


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
        return {"database": database, "secret_key": secret_key, "jobs": self.background.problem or "ok"}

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
