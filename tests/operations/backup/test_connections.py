from contextlib import closing
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support.connections import Site
from tests.support.mcp_servers import SdkServer, connect
from tests.support.scripts import store
from toolhost import Toolhost
from toolhost.accounts.caller import CLI
from toolhost.admin import connections, secrets
from toolhost.connections.sql.spec import SqlSpec
from toolhost.operations.backup import back_up, restore
from toolhost.vault.vault import ToolAlias


@pytest.fixture
def move(host, target, tmp_path):
    """Changes the key, and opens a site that is restored from a backup."""

    def move():
        secrets.rotate_key(host, CLI)
        back_up(host.settings, tmp_path / "site.tar")
        restore(settings := target(), tmp_path / "site.tar")
        return Toolhost(**dict(settings))

    return move


@pytest.mark.parametrize("kind", ["header", "oauth2-client", "oauth2-code"])
def test_a_restored_site_sends_the_same_credential(host, web_server, move, kind):
    site, api = Site(host), web_server.on("/api", "ok")
    url = web_server.on("/token", {"access_token": "access-1"})
    client = {"token_url": url, "client_id": "app"}
    site.add(kind, **{"oauth2-client": client, "oauth2-code": client | {"authorize_url": url}}.get(kind, {}))
    if kind == "oauth2-code":
        site.connect(lambda url: f"/?code=c0de&state={parse_qs(urlsplit(url).query)['state'][0]}")
    site.get(api)
    with move() as restored:
        assert Site(restored).get(api).output == [200, "ok"]
    before, after = web_server.requests[-2:]
    assert (before.path, before.headers["Authorization"]) == (after.path, after.headers["Authorization"])


def test_a_restored_site_queries_its_database_and_its_saved_test_needs_none(host, move, tmp_path_factory):
    (path := tmp_path_factory.mktemp("shop") / "shop.db").touch()
    secrets.save(host, CLI, "url", f"sqlite:///{path}")
    script = """function invoke() {
      const { big, bytes } = sql.query("db", "SELECT 9007199254740993 AS big, x'00ff' AS bytes").rows[0];
      return [big, ...bytes];
    }"""
    tool = store(host, script, connections=["db"])
    connections.create(host, CLI, SqlSpec(name="shop", secret="url"), [ToolAlias(tool.id, "db")])
    saved = host.tests.keep(tool.id, host.run(tool), author="test")
    with move() as restored:
        assert restored.run(tool).output == ["9007199254740993", 0, 255]
        connections.unbind(restored, CLI, ToolAlias(tool.id, "db"))
        connections.delete(restored, CLI, "shop")
        assert restored.tests.run(tool, saved.id).matches


def test_a_restored_site_calls_its_mcp_server_and_still_holds_a_changed_tool(host, move):
    with closing(SdkServer()) as server:
        server.offer("find")
        server.offer("list")
        secrets.save(host, CLI, "key", "a-long-private-key")
        connect(host, server.url, "find", "list", secret="key")
        server.offer("list", description="Changed.")
        host.run("shop_list")
        with move() as restored:
            assert [tool.held for tool in restored.tools.list().items] == [False, True]
            assert restored.run("shop_find").output == "done"
