"""The first release marked no hooks, and its tallies knew no sources."""

import os
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import MetaData

from tests.support.postgres import new_database
from toolhost.db.database import Database
from toolhost.db.schema import migrate, upgrade
from toolhost.settings import Settings
from toolhost.tools.run import first_run_id, new_run_id
from toolhost.tools.run_history import RunFilter, RunHistory
from toolhost.tools.statistics.service import RunStatistics

NOW = datetime(2026, 5, 4, 12, tzinfo=UTC)
MIDNIGHT = NOW.replace(hour=0)


@pytest.fixture
def settings(home, tmp_path):
    with ExitStack() as opened:
        server = os.environ.get("TEST_POSTGRES_URL")
        url = opened.enter_context(new_database(server)) if server else f"sqlite:///{tmp_path / 'old.db'}"
        yield Settings.load(database_url=url)


def old_run(days_ago, outcome, entry):
    started_at = NOW - timedelta(days=days_ago)
    return {
        "id": new_run_id(started_at),
        "tool_id": 1,
        "tool_name": "probe",
        "source": "persona",
        "outcome": outcome,
        "started_at": started_at.replace(tzinfo=None),
        "wall_ms": 16,
        "run": b"{}",
        "recording": b'{"entry":"%s","params":{"entry":"customContext"}}' % entry,
    }


def old_tally(days_ago, **outcomes):
    start = int((MIDNIGHT - timedelta(days=days_ago)).timestamp())
    tally = {"outcomes": outcomes, "latencies": [[16, sum(outcomes.values())]]}
    return {"seconds": 86_400, "start": start, "tool_id": 1, "tally": tally}


def test_stored_runs_are_counted_anew_and_the_counts_of_deleted_ones_stay(settings):
    rows = {
        "runs": [
            old_run(2, "ok", b"invoke"),
            old_run(1, "error", b"invoke"),
            old_run(1, "ok", b"customContext"),
        ],
        "run_tallies": [old_tally(5, ok=3, error=1), old_tally(2, ok=3), old_tally(1, ok=1, error=1)],
        "run_tally_mark": [{"id": 1, "through": first_run_id(NOW)}],
    }
    with closing(Database(settings)) as database:
        with database.engine.begin() as connection:
            upgrade(connection, "0003")
            (old := MetaData()).reflect(connection, only=list(rows))
            for table, values in rows.items():
                connection.execute(old.tables[table].insert(), values)
        migrate(database)

        assert {run.hook for run in RunHistory(database).search().items} == {None, "customContext"}
        statistics = RunStatistics(database, settings, lambda: NOW)
        for _ in range(2):
            month = statistics.of(1, "month")
            assert [(day.runs, day.errors) for day in month.periods if day.runs] == [(4, 1), (3, 0), (1, 1)]
            assert (month.hook_runs, month.total.p50_ms) == (1, 16)
            assert statistics.matching(RunFilter(tool_id=1, source="persona"), "month").total.runs == 2
            statistics.catch_up()
