import json

from click.testing import CliRunner

from tests.support.api import ECHO
from tests.support.scripts import store
from toolhost.accounts.scopes import Scopes
from toolhost.cli.root import root


def key(*args):
    return CliRunner().invoke(root, ["key", *args], catch_exceptions=False)


def test_create_prints_only_a_key_that_runs_and_chats(services):
    (line,) = key("create", "shop").stdout.splitlines()
    assert services.keys.authenticate(line).scopes == Scopes(tools=["*"], personas=["*"])
    assert line not in key("list").output
    assert "shop" in key("list").stdout


def test_naming_a_tool_narrows_the_key_to_it(host):
    store(host, ECHO)
    key("create", "shop", "--tool", "probe", "--name-user", "--rate-limit", "5", "--expires-in", "30")
    (made,) = json.loads(key("list", "--json").stdout)
    assert made["scopes"] == {"tools": ["probe"], "personas": [], "name_user": True, "admin": False}
    assert made["rate_limit"] == 5 and made["expires_at"] > made["created_at"]


def test_a_mistyped_name_makes_no_key(services):
    for option in ("--tool", "--persona"):
        result = key("create", "shop", option, "typo")
        assert (result.exit_code, result.stdout) == (1, "") and "typo" in result.stderr
    assert services.keys.list().items == []


def test_keys_that_share_a_name_are_revoked_by_id(services):
    key("create", "shop"), key("create", "shop")
    assert "ids: 1, 2" in key("revoke", "shop").stderr
    assert key("revoke", "1").exit_code == key("revoke", "shop").exit_code == 0
    assert key("revoke", "shop").exit_code == 1
    assert [each.state for each in services.keys.list().items] == ["revoked", "revoked"]
