from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Event

import pytest
from sqlalchemy import select, update

from tests.support.waiting import wait_until
from toolhost.accounts import idempotency
from toolhost.accounts.idempotency import KEPT_FOR
from toolhost.accounts.keys import KeySpec
from toolhost.db import leases
from toolhost.db.base import now
from toolhost.db.keys import IdempotentRequestRow
from toolhost.errors import ConflictError, UnavailableError


@pytest.fixture
def once(services):
    key = services.keys.create(KeySpec(name="shop"))
    return lambda work: services.idempotency.once(key.id, "token", b"request", work)


def test_work_that_was_cut_off_is_reported_and_not_repeated(once, monkeypatch):
    monkeypatch.setattr(leases, "LASTS", timedelta(seconds=0.1))
    with pytest.raises(ZeroDivisionError):
        once(lambda: 1 / 0)
    with pytest.raises(ConflictError, match="cut off"):
        once(lambda: b"second")


def test_a_response_is_kept_for_a_day(services, once):
    assert once(lambda: b"first") == once(lambda: b"second") == b"first"
    with services.database.write() as session:
        session.execute(update(IdempotentRequestRow).values(created_at=now() - KEPT_FOR))
    assert once(lambda: b"third") == b"third"


def test_only_the_latest_retry_waits_long_and_the_work_may_outlast_its_lease(services, once, monkeypatch):
    # No stall makes it lapse, and it is renewed every 50 ms.
    monkeypatch.setattr(leases, "LASTS", timedelta(hours=1))
    monkeypatch.setattr(leases, "_RENEWALS", 72_000)
    monkeypatch.setattr(idempotency, "SUPERSEDED_WAIT_SECONDS", 0.1)
    begun, release = Event(), Event()

    def lease_ends_at():
        with services.database.read() as session:
            return session.scalar(select(leases.LeaseRow.ends_at))

    with ThreadPoolExecutor(6) as threads:
        first = threads.submit(once, lambda: begun.set() or (release.wait(60) and b"first"))
        begun.wait(60)
        with services.database.write() as session:
            session.execute(update(leases.LeaseRow).values(ends_at=now()))
        wait_until(lambda: lease_ends_at() > now())
        retries = [threads.submit(once, lambda: b"again") for _ in range(5)]
        wait_until(lambda: sum(retry.done() for retry in retries) >= 4)
        (waiting,) = [retry for retry in retries if not retry.done()]
        release.set()
    assert first.result() == waiting.result() == b"first"
    assert {type(retry.exception()) for retry in retries if retry is not waiting} == {UnavailableError}
