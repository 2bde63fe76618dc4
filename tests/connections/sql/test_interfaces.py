import json

import pytest

from tests.support.api import admin, api, app, client_with, ok
from tests.support.scripts import cli, store
from toolhost.accounts.caller import PYTHON
from toolhost.connections.http.specs import HeaderKey
from toolhost.tools.presets import PRESETS
from toolhost.tools.run import RunOptions
from toolhost.tools.spec import Tool

__all__ = ["admin", "api", "app", "client_with"]


@pytest.mark.slow
def test_from_the_command_line(host, sqlite):
    store(host, "const invoke = () => sql.query('db', 'DELETE FROM orders').changed", connections=["db"])
    added = cli(
        "connection",
        "add",
        "mine",
        "--kind",
        "sql",
        "--secret",
        "shop_url",
        "--writable",
        "--bind",
        "probe:db",
    )
    assert added.returncode == 0, added.stderr
    assert cli("connection", "tables", "mine").stdout == "orders (id integer, item varchar(100))\n"
    assert json.loads(cli("run", "probe").stdout) == 3


def test_only_an_admin_lists_tables_over_rest(sqlite, admin, api):
    assert ok(admin.get("/connections/shop/tables"))["tables"][0]["name"] == "orders"
    assert api.get("/connections/shop/tables").status_code == 403


def test_a_connection_serves_only_its_own_kind_of_call(host, sqlite, web_server):
    assert sqlite.run(f"http.get('{web_server.url}', {{ connection: 'db' }})").error.kind == "connection"
    other = HeaderKey(name="shop", secret="shop_url", hosts=["example.com"])
    host.services.connection_store.delete("shop")
    host.services.connection_store.save(other)
    assert "shop is not a SQL database" in sqlite.error("SELECT 1").message


def test_the_preset_hands_a_mistake_back_to_the_model(host, sqlite):
    preset = Tool(next(one.spec for one in PRESETS if one.spec.tool_name == "query_database"))
    options = RunOptions(caller=PYTHON, connection_bindings={"db": "shop"})
    good, bad = (
        host.runner.run(preset, {"query": f"SELECT {one} FROM orders"}, options) for one in ("id", "x")
    )
    assert (len(good.output["rows"]), bad.output) == (3, {"error": "no such column: x"})
