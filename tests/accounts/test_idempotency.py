import pytest
from sqlalchemy import update

from toolhost.accounts.idempotency import KEPT_FOR
from toolhost.accounts.keys import KeySpec
from toolhost.db.base import now
from toolhost.db.keys import IdempotentRequestRow
from toolhost.errors import ConflictError


@pytest.fixture
def once(services):
    key = services.keys.create(KeySpec(name="shop"))
    return lambda work: services.idempotency.once(key.id, "token", b"request", work, seconds=0.1)


def test_work_that_was_cut_off_is_reported_and_not_repeated(once):
    with pytest.raises(ZeroDivisionError):
        once(lambda: 1 / 0)
    with pytest.raises(ConflictError, match="cut off"):
        once(lambda: b"second")


def test_a_response_is_kept_for_a_day(services, once):
    assert once(lambda: b"first") == once(lambda: b"second") == b"first"
    with services.database.write() as session:
        session.execute(update(IdempotentRequestRow).values(created_at=now() - KEPT_FOR))
    assert once(lambda: b"third") == b"third"
