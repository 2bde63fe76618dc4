from datetime import UTC, datetime, timedelta
from itertools import pairwise, product

import pytest
from sqlalchemy import event

from tests.support.replays import record
from toolhost.errors import NotFoundError
from toolhost.tools.run_history import DELETED_AT_ONCE, OUTCOMES, RunFilter

NOON = datetime(2026, 5, 4, 12, tzinfo=UTC)
FILTERS = [
    {"tool_id": tool_id, "source": source, "outcome": outcome}
    for tool_id, source, outcome in product((None, 2), (None, "mcp"), (None, *OUTCOMES))
]


def minute(number):
    return NOON + timedelta(minutes=number)


def all_ids(host, wanted):
    ids, after = [], None
    while True:
        page = host.history.search(wanted, after=after, limit=4)
        ids += [run.id for run in page.items]
        if not (after := page.next):
            return ids


def test_every_combination_of_filters_pages_through_its_runs_newest_first(host):
    kinds = list(product((1, 2, None), ("rest", "mcp"), OUTCOMES)) * 3
    runs = [(record(host, minute(at), *kind), at, kind) for at, kind in enumerate(kinds)]
    for wanted, (first, end) in product(FILTERS, ((0, 99), (10, 40))):
        expected = [
            run_id
            for run_id, at, kind in reversed(runs)
            if first <= at < end
            and all(asked in (None, has) for asked, has in zip(wanted.values(), kind, strict=True))
        ]
        assert expected
        assert all_ids(host, RunFilter(**wanted, since=minute(first), until=minute(end))) == expected


@pytest.mark.sqlite_only
def test_no_filter_reads_runs_that_it_does_not_ask_for(host):
    """PostgreSQL plans by the size of the table."""
    database = host.services.database
    plans = []

    @event.listens_for(database.engine, "before_cursor_execute")
    def explain(_connection, cursor, statement, values, *_):
        plans.append([row[-1] for row in cursor.execute(f"EXPLAIN QUERY PLAN {statement}", values)])

    for wanted in FILTERS[1:]:
        host.history.search(RunFilter(**wanted))
        ranges = [step for step in plans[-1] if " runs " in step and "(id=?)" not in step]
        columns = "tool_id=? AND " * bool(wanted["tool_id"]) + "source=? AND outcome=? AND id>? AND id<?"
        assert ranges
        assert all(step.endswith(f"({columns})") for step in ranges), ranges
        assert not any(step in ranges and "B-TREE" in following for step, following in pairwise(plans[-1]))


def test_a_time_without_an_offset_is_utc(host):
    run_id = record(host, NOON)
    assert all_ids(host, RunFilter(since="2026-05-04T12:00", until="2026-05-04T14:01+02:00")) == [run_id]


def test_odd_cursors_and_ids_find_nothing(host):
    record(host, NOON)
    assert host.history.search(after="00\0").items == []
    with pytest.raises(NotFoundError):
        host.history.listing("\0\ud800")


def test_old_runs_are_deleted_in_batches_and_newer_ones_stay(host):
    for number in range(DELETED_AT_ONCE + 1):
        record(host, minute(-1 - number))
    kept = record(host, NOON)
    assert host.history.delete_before(NOON) == DELETED_AT_ONCE + 1
    assert all_ids(host, RunFilter()) == [kept]
