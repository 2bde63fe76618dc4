"""Against a FastMCP server behind OAuth."""

from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.support.api import app  # noqa: F401
from tests.support.mcp_servers import PROGRAMS, connect, installed, listening, sign_in
from tests.support.panel_client import signed_in_client
from tests.support.ports import free_ports
from toolhost import Toolhost
from toolhost.accounts.caller import CLI
from toolhost.admin import mcp_servers
from toolhost.errors import ConnectionFailedError

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def url():
    (port,) = free_ports(1)
    with listening([installed(".venv/bin/python"), PROGRAMS / "oauth_server.py", str(port)], port) as running:
        yield running


@pytest.fixture
def shop(host, url):
    connect(host, url, oauth=True)
    sign_in(host)
    mcp_servers.pick(host, CLI, "shop", dict.fromkeys(["add", "echo_token"]))
    return url.removesuffix("/mcp")


def test_a_url_is_enough_to_connect_in_the_panel(host, url, app):  # noqa: F811
    connect(host, url)
    with pytest.raises(ConnectionFailedError, match="OAuth is now on"):
        mcp_servers.refresh(host, CLI, "shop")
    panel = signed_in_client(app)
    provider = panel.post("/admin/connections/connect?name=shop").headers["HX-Redirect"]
    assert httpx.URL(provider).params["resource"] == url
    page = panel.get(httpx.get(provider).headers["location"], follow_redirects=True)
    assert "Connected shop." in page.text
    assert "echo_token" in panel.post("/admin/connections/mcp/refresh?name=shop").text


def test_the_token_reaches_no_record(host, shop):
    run = host.run("shop_echo_token")
    assert run.output["result"].startswith("You sent ")
    issued = httpx.post(f"{shop}/expire").json()
    assert issued
    assert not any(token in run.model_dump_json() for token in issued)


def test_two_nodes_renew_a_rotating_token_once(host, shop):
    httpx.post(f"{shop}/expire")
    with Toolhost() as other, ThreadPoolExecutor(16) as pool:
        runs = list(pool.map(lambda n: (host, other)[n % 2].run("shop_add", {"a": n, "b": 1}), range(16)))
    assert [run.error or run.output for run in runs] == [{"result": n + 1} for n in range(16)]
    assert len(httpx.post(f"{shop}/expire").json()) == 1


def test_a_revoked_grant_shows_and_is_connected_again(host, shop):
    httpx.post(f"{shop}/revoke")
    assert "connect it again" in host.run("shop_add", {"a": 1, "b": 1}).error.message
    assert host.services.connection_store.get("shop").status == "revoked"
    sign_in(host)
    assert host.run("shop_add", {"a": 1, "b": 1}).output == {"result": 2}
