from tests.support.connections import Site
from toolhost import Toolhost
from toolhost.operations.backup import back_up, restore


def test_a_restored_site_has_its_connections_and_their_tokens(host, web_server, target, tmp_path):
    site, api = Site(host), web_server.on("/api", "ok")
    site.add(
        "oauth2-client", token_url=web_server.on("/token", {"access_token": "access-1"}), client_id="app"
    )
    site.get(api)
    back_up(host.settings, tmp_path / "site.tar")
    restore(settings := target(), tmp_path / "site.tar")
    with Toolhost(**dict(settings)) as restored:
        assert Site(restored).get(api).output == [200, "ok"]
    assert [request.path for request in web_server.requests] == ["/token", "/api", "/api"]
