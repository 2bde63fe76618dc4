"""The state of a process and of the site, read when Prometheus asks."""

from collections.abc import Iterator

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from toolhost.host import Toolhost
from toolhost.operations.usage_gauges import usage_gauges
from toolhost.services import Services


class ProcessGauges(Collector):
    """Added up over the server's processes."""

    def __init__(self, host: Toolhost) -> None:
        self._host = host

    def collect(self) -> Iterator[GaugeMetricFamily]:
        pool = self._host.pool
        workers = GaugeMetricFamily("toolhost_workers", "Sandbox workers.", labels=["state"])
        workers.add_metric(["busy"], pool.busy)
        workers.add_metric(["idle"], pool.idle)
        yield workers
        yield GaugeMetricFamily("toolhost_workers_max", "The most workers.", self._host.settings.max_workers)
        yield GaugeMetricFamily("toolhost_processes", "Processes that answer requests.", 1)


def site_gauges(services: Services, checks: dict[str, str]) -> Iterator[GaugeMetricFamily]:
    ready = GaugeMetricFamily("toolhost_ready", "1 if this check of /readyz passes.", labels=["check"])
    for name, finding in checks.items():
        ready.add_metric([name], finding == "ok")
    yield ready

    if checks["database"] == "ok":
        yield from usage_gauges(services)
    if checks["database"] == checks["jobs"] == "ok":
        jobs = GaugeMetricFamily("toolhost_jobs", "Jobs of all nodes.", labels=["name", "state"])
        for labels, count in services.jobs.counts().items():
            jobs.add_metric(labels, count)
        yield jobs
