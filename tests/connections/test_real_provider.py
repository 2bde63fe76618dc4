"""Against npm's oidc-provider, which revokes a whole grant when a rotated refresh token is used again."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Event

import httpx
import pytest

from tests.support.api import new_key
from tests.support.connections import code_flow
from tests.support.oidc import CLIENT_ID, CLIENT_SECRET, OidcProvider
from tests.support.server import Server
from tests.support.waiting import wait_until
from tests.support.web_server import Reply

pytestmark = pytest.mark.slow


@pytest.fixture
def provider():
    with OidcProvider() as provider:
        yield provider


@pytest.fixture
def refused():
    """Access tokens that the API takes no more."""
    return set()


@pytest.fixture
def api(provider, web_server, refused):
    def whose(request):
        token = request.headers["Authorization"].removeprefix("Bearer ")
        facts = provider.introspect(token)
        return (
            facts.get("sub", facts["scope"])
            if facts["active"] and token not in refused
            else Reply(status=401)
        )

    return web_server.on("/whose", whose)


def connect(site, provider):
    site.add("oauth2-code", **code_flow(provider))
    return site.connect(lambda url: provider.sign_in(url, "ada"))


def run_on(client, url):
    return client.post("/api/v1/tools/get/run", json={"params": {"url": url}}).json()


def test_client_credentials(site, provider, api):
    site.add(
        "oauth2-client",
        CLIENT_SECRET,
        token_url=f"{provider.url}/token",
        client_id=CLIENT_ID,
        scopes=["read"],
    )
    assert site.get(api).output == [200, "read"]
    provider.revoke(provider.grants("client_credentials")[0]["access_token"])
    assert [site.get(api).output for _ in range(2)] == [[200, "read"]] * 2
    assert len(provider.grants("client_credentials")) == 2


def test_a_revoked_grant_is_asked_about_once_and_can_be_connected_again(site, provider, api, host):
    provider.revoke(connect(site, provider).refresh)
    for _ in range(2):
        assert "must connect it again" in site.get(api).error.message
    assert [grant["error"] for grant in provider.grants("refresh_token")] == ["invalid_grant"]
    assert (site.connection.status, host.tools.list().items[0].unready_connections) == ("revoked", ["api"])
    site.connect(lambda url: provider.sign_in(url, "grace"))
    assert (site.get(api).output, site.connection.status) == ([200, "grace"], "ready")


def test_32_overlapping_runs_on_two_nodes_refresh_once(site, provider, api, refused, host):
    newest, key = connect(site, provider).access, new_key(host, admin=True).key
    with Server() as one, Server() as two, one.client(key) as a, two.client(key) as b:
        for round_number in range(1, 4):
            refused.add(newest)
            with ThreadPoolExecutor(32) as pool:
                runs = list(pool.map(run_on, [a, b] * 16, [api] * 32))
            assert [run.get("output") or run for run in runs] == [[200, "ada"]] * 32
            refreshes = provider.grants("refresh_token")
            assert len({grant["refresh_token"] for grant in refreshes}) == len(refreshes) == round_number
            newest = refreshes[-1]["access_token"]


def test_a_node_that_is_killed_as_it_first_uses_a_token_has_stored_it(site, provider, api, web_server, host):
    old, key, killed = connect(site, provider).access, new_key(host, admin=True).key, Event()
    with Server() as node, node.client(key) as client:

        def kill_at_the_new_token(request):
            if old not in request.headers["Authorization"]:
                node.kill()
                killed.set()
            return Reply(status=401)

        with suppress(httpx.TransportError):
            run_on(client, web_server.on("/kill", kill_at_the_new_token))
        wait_until(killed.is_set)
    assert site.test().ok
    assert site.get(api).output == [200, "ada"]


def test_another_node_takes_over_from_one_that_died_with_the_lease(site, provider, web_server, host):
    key = new_key(host, admin=True).key
    with Server() as node, node.client(key) as client:
        token_url = web_server.on("/token", lambda _: node.kill() or Reply(status=500))
        site.add("oauth2-client", token_url=token_url, client_id="app")
        with suppress(httpx.TransportError):
            run_on(client, web_server.url)
    web_server.on("/token", {"access_token": "a-new-token"})
    assert site.get(web_server.on("/api", "ok")).output == [200, "ok"]
