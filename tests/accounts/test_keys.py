from datetime import timedelta

import pytest
from pydantic import ValidationError
from sqlalchemy import select, update

from toolhost.accounts.keys import KeySpec
from toolhost.db.base import now
from toolhost.db.keys import ApiKeyRow
from toolhost.errors import UnauthenticatedError


def set_columns(services, **values):
    with services.database.write() as session:
        session.execute(update(ApiKeyRow).values(values))


def test_the_key_itself_is_not_stored(services):
    made = services.keys.create(KeySpec(name="shop"))
    with services.database.connect() as connection:
        stored = str(connection.execute(select(ApiKeyRow)).one())
    assert made.key not in stored + repr(made)
    assert services.keys.authenticate(made.key).id == made.id


def test_a_key_stops_working_when_it_expires(services):
    made = services.keys.create(KeySpec(name="shop", expires_at=now() + timedelta(hours=1)))
    assert services.keys.authenticate(made.key).state == "active"
    set_columns(services, expires_at=now())
    with pytest.raises(UnauthenticatedError, match="expired"):
        services.keys.authenticate(made.key)


def test_an_expiry_in_the_past_is_refused():
    with pytest.raises(ValidationError, match="in the future"):
        KeySpec(name="shop", expires_at=now())


@pytest.mark.parametrize(("seconds_ago", "rewritten"), [(5, False), (61, True)])
def test_the_last_use_is_written_at_most_once_a_minute(services, seconds_ago, rewritten):
    made, before = services.keys.create(KeySpec(name="shop")), now() - timedelta(seconds=seconds_ago)
    set_columns(services, last_used_at=before)
    services.keys.authenticate(made.key)
    assert (services.keys.get(made.id).last_used_at > before) == rewritten


def test_an_edit_does_not_bring_a_revoked_key_back(services):
    made = services.keys.create(KeySpec(name="shop"))
    services.keys.revoke(made.id)
    assert services.keys.update(made.id, KeySpec(name="again")).state == "revoked"
