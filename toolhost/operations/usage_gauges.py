"""Today's use of models, by all nodes together. Prometheus keeps the days before."""

from collections.abc import Iterator

from prometheus_client.core import GaugeMetricFamily

from toolhost.models.usage.ledger import today
from toolhost.models.usage.report import BREAKDOWNS, UsageQuery
from toolhost.services import Services

MOST_SERIES = 50
"""For each breakdown, since callers choose the names of users."""
_AMOUNTS = {
    "requests": ("requests", "Model requests"),
    "failed": ("failed_requests", "Model requests that failed"),
    "input_tokens": ("input_tokens", "Input tokens"),
    "output_tokens": ("output_tokens", "Output tokens"),
    "cost": ("cost_dollars", "Cost of the priced requests"),
}


def usage_gauges(services: Services) -> Iterator[GaugeMetricFamily]:
    day = today()
    reports = [
        services.usage.report(UsageQuery.model_validate({"by": by, "since": day, "limit": MOST_SERIES}))
        for by in BREAKDOWNS
    ]
    for field, (name, words) in _AMOUNTS.items():
        gauge = GaugeMetricFamily(
            f"toolhost_model_{name}_today", f"{words} since 00:00 UTC.", labels=["by", "id", "name"]
        )
        for report in reports:
            if report.by == "day":
                # With no date in its labels, it stays one series.
                gauge.add_metric(["day", "", ""], getattr(report.total, field))
                continue
            for line in report.lines:
                gauge.add_metric([report.by, line.id or "", line.name or ""], getattr(line, field))
        yield gauge

    used = GaugeMetricFamily(
        "toolhost_budget_used_ratio", "Of a daily budget; 1 or more is spent.", labels=["scope", "subject"]
    )
    for budget in services.budgets.list():
        limits = ((budget.tokens_today, budget.tokens), (budget.cost_today, budget.cost))
        ratio = max(spent / limit if limit else 1 for spent, limit in limits if limit is not None)
        used.add_metric([budget.scope, budget.subject or ""], ratio)
    yield used
