"""Adds up the metrics of a server's processes.

prometheus_client's own way maps files into memory, so a full disk would kill the process that counts a run.
"""

from collections.abc import Iterable
from operator import add

from prometheus_client import Metric
from prometheus_client.samples import Sample

_NOT_ADDED = {"process_start_time_seconds": min}


def total_of(processes: Iterable[Iterable[Metric]]) -> list[Metric]:
    totals: dict[str, tuple[Metric, dict[object, Sample]]] = {}
    for metrics in processes:
        for metric in metrics:
            combine = _NOT_ADDED.get(metric.name, add)
            _, samples = totals.setdefault(
                metric.name, (Metric(metric.name, metric.documentation, metric.type), {})
            )
            for sample in metric.samples:
                series = sample.name, *sample.labels.items()
                value = combine(samples[series].value, sample.value) if series in samples else sample.value
                samples[series] = sample._replace(value=value)
    for total, samples in totals.values():
        total.samples = list(samples.values())
    return [total for total, _ in totals.values()]


def counts_of(metrics: Iterable[Metric]) -> list[Metric]:
    """Those that still hold after their process has ended."""
    return [metric for metric in metrics if metric.type != "gauge"]
