from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select, update

from toolhost.db.base import now
from toolhost.db.rate_limits import RateWindowRow
from toolhost.errors import RateLimitedError


def passes(services, bucket="a", limit=1, way="hit"):
    try:
        getattr(services.rate_limits, way)(bucket, limit, 600)
    except RateLimitedError as error:
        assert 0 < error.retry_after <= 600
        return False
    return True


@pytest.mark.parametrize("way", ["hit", "hit_without_waiting"])
def test_exactly_the_limit_gets_through_a_race(services, way):
    with ThreadPoolExecutor(8) as threads:
        assert sum(threads.map(lambda _: passes(services, limit=25, way=way), range(60))) == 25


def test_buckets_count_apart_and_can_be_reset(services):
    odd = "\0\ud800" * 10_000
    assert [passes(services), passes(services), passes(services, odd)] == [True, False, True]
    services.rate_limits.reset("a")
    assert [passes(services), passes(services, odd)] == [True, False]


def test_a_new_window_counts_again_and_clears_those_that_ended(services):
    assert passes(services) and passes(services, "b")
    with services.database.write() as session:
        session.execute(update(RateWindowRow).values(ends_at=now()))
    assert [passes(services), passes(services)] == [True, False]
    with services.database.read() as session:
        assert session.scalars(select(RateWindowRow.hits)).all() == [2]
