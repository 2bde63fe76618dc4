import math
import random
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import func, select

from tests.support.replays import record
from toolhost.db.run_statistics import RunTallyRow
from toolhost.tools.run_history import RunFilter
from toolhost.tools.statistics.service import RUNS_PER_BATCH, RunStatistics
from toolhost.tools.statistics.tally import RunKind, Tally

START = datetime(2026, 5, 4, 12, 30, tzinfo=UTC)


def ago(**time):
    return START - timedelta(**time)


@pytest.fixture
def clock():
    return SimpleNamespace(now=START)


@pytest.fixture
def statistics(host, clock):
    return RunStatistics(host.services.database, host.settings, lambda: clock.now)


def test_runs_are_counted_by_tool_and_period_before_and_after_they_are_tallied(host, statistics):
    record(host, ago(seconds=1), outcome="error")
    record(host, ago(minutes=20), outcome="returned_error")
    record(host, ago(hours=2), wall_ms=256)
    record(host, ago(days=3))
    record(host, ago(days=20))
    record(host, ago(days=40))
    record(host, ago(hours=2), tool_id=2)
    record(host, ago(hours=2), tool_id=None)
    for source in ("bench", "test", "replay"):
        record(host, ago(hours=2), source=source)

    for _ in range(3):
        day = statistics.of(1)
        assert [(p.start.hour, p.runs, p.errors, p.returned_errors) for p in day.periods if p.runs] == [
            (10, 1, 0, 0),
            (12, 2, 1, 1),
        ]
        assert (len(day.periods), day.periods[-3].p50_ms, day.periods[0].p50_ms) == (24, 256, None)
        assert [statistics.of(1, window).total.runs for window in ("week", "month")] == [4, 5]
        assert statistics.of(None).total.runs == 5
        statistics.catch_up()


def test_a_long_run_is_counted_although_later_ones_were_recorded_first(host, statistics, clock):
    record(host, ago(seconds=1))
    statistics.catch_up()
    record(host, ago(seconds=host.settings.limits.wall_seconds))
    clock.now += timedelta(hours=1)
    statistics.catch_up()
    host.history.delete_before(clock.now)
    assert statistics.of(1).total.runs == 2


def test_nodes_that_catch_up_at_once_count_each_run_once(host, statistics):
    for number in range(RUNS_PER_BATCH + 50):
        record(host, ago(hours=1, seconds=number))
    with ThreadPoolExecutor(4) as nodes:
        list(nodes.map(lambda _: statistics.catch_up(), range(4)))
    assert statistics.of(1).total.runs == RUNS_PER_BATCH + 50


def test_any_filter_counts_the_runs_that_it_lists(host, statistics, clock):
    chance = random.Random(1)

    def some_time():
        return ago(seconds=int(10 ** chance.uniform(0, 6.8)))

    kinds = {"source": ["rest", "mcp", "bench"], "outcome": ["ok", "error"], "tool_id": [1, 2]}
    for _ in range(200):
        entry = chance.choice(["invoke", "invoke", "customContext"])
        record(host, some_time(), entry=entry, **{key: chance.choice(some) for key, some in kinds.items()})
    steps = (lambda: None, statistics.catch_up, lambda: host.history.delete_before(ago(days=30)))
    for step in steps:
        step()
        for _ in range(25):
            since, until = sorted([some_time(), some_time()])
            times = chance.choice([{"since": since}, {"until": until}, {"since": since, "until": until}])
            wanted = RunFilter(**times, **{key: chance.choice([None, *some]) for key, some in kinds.items()})
            listed = host.history.search(wanted, limit=200).items
            calls = [run for run in listed if not run.hook and run.source in (wanted.source, "rest", "mcp")]
            found = statistics.matching(wanted)
            assert (found.total.runs, found.total.errors, found.hook_runs + found.trial_runs) == (
                len(calls),
                sum(run.outcome == "error" for run in calls),
                len(listed) - len(calls),
            ), wanted
            assert len(found.periods) <= 32


def test_a_filter_leaves_out_runs_that_were_deleted_as_old(host, clock):
    settings = host.settings.model_copy(update={"retention_days": 2})
    statistics = RunStatistics(host.services.database, settings, lambda: clock.now)
    for days in (1, 3):
        record(host, ago(days=days))
    statistics.catch_up()
    host.history.delete_before(ago(days=2))
    assert statistics.of(1, "week").total.runs == 2
    assert statistics.matching(RunFilter(outcome="ok"), "week").total.runs == 1


def test_tallies_that_no_chart_shows_are_dropped(host, statistics, clock):
    record(host, ago(hours=1))
    statistics.catch_up()
    clock.now += timedelta(days=33)
    statistics.catch_up()
    with host.services.database.read() as session:
        assert session.scalar(select(func.count()).select_from(RunTallyRow)) == 0


@given(st.lists(st.floats(0.1, 300_000), min_size=1), st.integers(0, 20))
def test_percentiles_of_added_tallies_are_within_a_tenth(latencies, split):
    first, second = Tally(), Tally()
    for position, ms in enumerate(latencies):
        (first if position < split else second).count(RunKind("rest", "ok", False), ms)
    first.add(Tally.from_json(second.as_json()))
    figures = first.figures()
    for found, percent in ((figures.p50_ms, 50), (figures.p95_ms, 95)):
        assert found == pytest.approx(
            sorted(latencies)[math.ceil(len(latencies) * percent / 100) - 1], rel=0.1
        )
