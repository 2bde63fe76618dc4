import json

import pytest

from tests.support.api import admin, app, client_with, ok, refusal
from tests.support.browser import PASSWORD
from tests.support.personas import store_body
from tests.support.scripts import cli, store
from toolhost.accounts.caller import CLI
from toolhost.accounts.keys import KeySpec
from toolhost.accounts.scopes import Scopes
from toolhost.admin import accounts, keys
from toolhost.errors import ConflictError, InvalidError, UnauthenticatedError
from toolhost.models.usage.budgets import BudgetSpec
from toolhost.tools.run import RunOptions

__all__ = ["admin", "app", "client_with"]


@pytest.fixture
def ben(host):
    host.services.admins.create("ada", PASSWORD)
    return host.services.admins.create("ben", PASSWORD)


def test_a_key_that_an_owned_key_makes_goes_with_the_same_account(host, ben, admin):
    first = keys.create(host, ben.caller, KeySpec(name="First", scopes=Scopes(admin=True)))
    second = keys.create(host, first.caller, KeySpec(name="Second"))
    ok(admin.put(f"/keys/{second.id}", json={"name": "Renamed"}))
    ok(admin.delete("/admins/ben"), 204)
    for key in first, second:
        with pytest.raises(UnauthenticatedError):
            host.services.keys.authenticate(key.key)


def test_keys_are_handed_over_only_to_an_account_that_stays_and_may_have_them(host, ben, admin):
    key = keys.create(host, ben.caller, KeySpec(name="Deploy", scopes=Scopes(admin=True)))
    host.services.admins.create("rita", PASSWORD, "read_only")
    for name, status in ("ben", 422), ("rita", 422), ("nobody", 404):
        assert refusal(admin.delete("/admins/ben", params={"keys_to": name}))[0] == status
    ok(admin.delete("/admins/ben", params={"keys_to": "Ada"}), 204)
    assert host.services.keys.authenticate(key.key).owned_by == "ada"


def test_an_account_is_not_made_read_only_while_its_key_administers(host, ben):
    key = keys.create(host, ben.caller, KeySpec(name="Deploy", scopes=Scopes(admin=True)))
    with pytest.raises(ConflictError, match="Deploy"):
        accounts.set_role(host, CLI, "ben", "read_only")
    assert host.services.admins.get("ben").role == "admin"
    keys.revoke(host, CLI, key.id)
    assert accounts.set_role(host, CLI, "ben", "read_only").role == "read_only"


def test_a_key_cannot_succeed_itself(host):
    key = keys.create(host, CLI, KeySpec(name="Shop"))
    with pytest.raises(InvalidError):
        keys.revoke(host, CLI, key.id, successor_id=key.id)
    assert host.services.keys.get(key.id).state == "active"


@pytest.mark.slow
def test_the_command_line_replaces_a_key_and_lists_what_a_removal_revokes(host, ben):
    keys.create(host, ben.caller, KeySpec(name="Shop", rate_limit=5))
    new = host.services.keys.authenticate(cli("key", "replace", "Shop").stdout.strip())
    assert json.loads(cli("key", "show", "Shop", "--json").stdout)["rate_limit"] == 5
    assert cli("admin", "delete", "ben").stdout == f"Deleted ben.\nRevoked {new.actor}.\n"


@pytest.mark.slow
def test_what_a_key_reaches_says_which_tools_lack_a_secret_or_a_connection(host, admin):
    store_body(host, "orders", "return 1", secret_contracts=[{"alias": "token"}], connections=["db"])
    key = keys.create(host, CLI, KeySpec(name="Shop", scopes=Scopes(tools=["orders"], personas=[])))
    assert "needs a connection for db, needs a secret for token" in cli("key", "show", "Shop").stdout
    (tool,) = ok(admin.get(f"/keys/{key.id}/access"))["tools"]
    assert (tool["unbound_aliases"], tool["unready_connections"]) == (["token"], ["db"])


def caller_of(host, key):
    caller = host.services.keys.authenticate(key.key).caller
    return host.runner.run(host.tools.get("who"), {}, RunOptions(caller=caller)).output


def test_a_replacement_has_the_budget_and_the_stored_data_of_the_first_key(host):
    store(host, "function invoke() { return context.caller }", "who")
    first = keys.create(host, CLI, KeySpec(name="Shop"))
    host.services.budgets.add(BudgetSpec(scope="key", subject="Shop", tokens=500, cost=0.25))
    third = keys.replace(host, CLI, keys.replace(host, CLI, first.id).id)
    budget = host.services.budgets.find("key", str(third.id))
    assert (budget.tokens, budget.cost, third.first_id) == (500, 0.25, first.id)
    assert caller_of(host, third) == f"key:{first.id}"


def test_a_successor_that_is_in_use_keeps_its_own_stored_data(host):
    store(host, "function invoke() { return context.caller }", "who")
    old, new = (keys.create(host, CLI, KeySpec(name="Shop")) for _ in range(2))
    assert caller_of(host, new) == f"key:{new.id}"
    keys.revoke(host, CLI, old.id, successor_id=new.id)
    assert caller_of(host, new) == f"key:{new.id}"
