"""The state of a node, read when Prometheus asks."""

from collections.abc import Callable, Iterator

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from toolhost.host import Toolhost
from toolhost.operations.usage_gauges import usage_gauges


class Gauges(Collector):
    def __init__(self, host: Toolhost, checks: Callable[[], dict[str, str]]) -> None:
        self._host = host
        self._checks = checks

    def collect(self) -> Iterator[GaugeMetricFamily]:
        pool = self._host.pool
        workers = GaugeMetricFamily("toolhost_workers", "Sandbox workers.", labels=["state"])
        workers.add_metric(["busy"], pool.busy)
        workers.add_metric(["idle"], pool.idle)
        yield workers
        yield GaugeMetricFamily("toolhost_workers_max", "The most workers.", self._host.settings.max_workers)

        checks = self._checks()
        ready = GaugeMetricFamily("toolhost_ready", "1 if this check of /readyz passes.", labels=["check"])
        for name, finding in checks.items():
            ready.add_metric([name], finding == "ok")
        yield ready

        if checks["database"] == "ok":
            yield from usage_gauges(self._host.services)
        if checks["database"] == checks["jobs"] == "ok":
            yield self._jobs()

    def _jobs(self) -> GaugeMetricFamily:
        jobs = GaugeMetricFamily("toolhost_jobs", "Jobs of all nodes.", labels=["name", "state"])
        for labels, count in self._host.services.jobs.counts().items():
            jobs.add_metric(labels, count)
        return jobs
