"""Run statistics, laid out as bar charts. In a chart's SVG a period is 1 wide, and the plot is 100 high."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from toolhost.db.base import now
from toolhost.text import counted
from toolhost.tools.run_history import RunFilter
from toolhost.tools.statistics.service import Period, Statistics
from toolhost.tools.statistics.tally import Figures
from toolhost.web.panel.formats import duration, number

MIN_BAR_HEIGHT = 2
"""So that one error among thousands of runs shows."""


@dataclass(frozen=True)
class Series:
    label: str
    tone: str
    path: str


@dataclass(frozen=True)
class Chart:
    title: str
    headline: str
    top: str
    """The value at the upper edge."""
    series: Sequence[Series]
    """From back to front."""
    tooltips: Sequence[str]


@dataclass(frozen=True)
class Column:
    """A period, for the axis and for the table of figures."""

    label: str
    since: str
    until: str
    figures: Figures


@dataclass(frozen=True)
class Charts:
    charts: Sequence[Chart]
    columns: Sequence[Column]
    end: str


def charts_of(statistics: Statistics, wanted: RunFilter) -> Charts:
    periods, total = statistics.periods, statistics.total
    length = timedelta(seconds=statistics.period_seconds)
    columns = [_column(period, length, wanted) for period in periods]

    def chart(
        title: str,
        bars: Mapping[tuple[str, str], Sequence[float]],
        shown: Callable[[float], str],
        described: Callable[[Figures], str],
    ) -> Chart:
        top = _round_up(max(max(values) for values in bars.values()))
        series = [Series(label, tone, _path(values, top)) for (label, tone), values in bars.items()]
        tooltips = [f"{column.label}: {described(column.figures)}" for column in columns]
        return Chart(title, described(total), shown(top), series, tooltips)

    volume = {("Runs", "accent"): [period.runs for period in periods]}
    errors = {
        ("Returned an error", "warn"): [period.errors + period.returned_errors for period in periods],
        ("Failed", "error"): [period.errors for period in periods],
    }
    latency = {
        ("95th percentile", "faint"): [period.p95_ms or 0 for period in periods],
        ("Median", "accent"): [period.p50_ms or 0 for period in periods],
    }
    charts = [
        chart("Volume", volume, number, lambda figures: counted(figures.runs, "run")),
        chart("Errors", errors, number, _errors_in),
        chart("Latency", latency, duration, _latency_of),
    ]
    return Charts(
        charts, columns, _label(wanted.until, length) if wanted.until and wanted.until < now() else "now"
    )


def _column(period: Period, length: timedelta, wanted: RunFilter) -> Column:
    start, end = period.start, period.start + length
    since, until = max(start, wanted.since or start), min(end, wanted.until or end)
    low, high = (f"{each.astimezone(UTC):%Y-%m-%dT%H:%M}" for each in (since, until))
    return Column(_label(since, length), low, high, period)


def _label(moment: datetime, length: timedelta) -> str:
    moment = moment.astimezone(UTC)
    return f"{moment.day} {moment:%b}" if length.days else f"{moment.day} {moment:%b %H:%M}"


def _errors_in(figures: Figures) -> str:
    errors = figures.errors + figures.returned_errors
    return f"{errors:,} ({errors / figures.runs:.1%})" if errors else "none"


def _latency_of(figures: Figures) -> str:
    if figures.p50_ms is None or figures.p95_ms is None:
        return "no runs"
    return f"{duration(figures.p50_ms)}, p95 {duration(figures.p95_ms)}"


def _round_up(value: float) -> int:
    """To a number that reads well on an axis."""
    magnitude: int = 10 ** math.floor(math.log10(max(value, 1)))
    return next(step * magnitude for step in (1, 2, 3, 4, 5, 6, 8, 10) if step * magnitude >= value)


def _path(values: Sequence[float], top: float) -> str:
    return "".join(
        f"M{position + 0.12:.2f} 100v-{max(MIN_BAR_HEIGHT, 100 * value / top):.1f}h.76V100z"
        for position, value in enumerate(values)
        if value
    )
