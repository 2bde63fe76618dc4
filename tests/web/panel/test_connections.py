import pytest
from playwright.sync_api import expect

from tests.support.connections import GET, Site, code_flow
from tests.support.oidc import CLIENT_ID, CLIENT_SECRET, OidcProvider
from tests.support.scripts import store
from toolhost.connections.kinds import KINDS


@pytest.fixture
def provider(panel):
    with OidcProvider(f"{panel.url}/admin/connections/callback") as provider:
        yield provider
    panel.problems[:] = [each for each in panel.problems if f"another host: {provider.url}/" not in each]


def allow(page, account):
    page.get_by_label("Account", exact=True).fill(account)
    page.get_by_role("button", name="Allow").click()
    expect(page.get_by_text("Connected shop.")).to_be_visible()


def test_an_admin_adds_connects_and_binds_a_connection_and_mends_it(panel, provider, host):
    host.services.vault.set("key", CLIENT_SECRET)
    tool = store(host, GET, "get", parameters=[{"name": "url", "type": "string"}])
    page = panel.open("/admin/connections/new")
    page.get_by_role("link", name="OAuth 2: authorization code").click()
    expect(page.get_by_text(f"{panel.url}/admin/connections/callback")).to_be_visible()
    entries = {
        "Name": "shop",
        "Token URL": f"{provider.url}/token",
        "Authorization URL": f"{provider.url}/auth",
        "Client id": CLIENT_ID,
        "Hosts": "127.0.0.1",
        "Scopes": "openid offline_access",
        "Test URL": f"{provider.url}/me",
    }
    for label, text in entries.items():
        page.get_by_label(label, exact=True).fill(text)
    page.get_by_label("Client secret").select_option("key")
    page.get_by_role("button", name="Add the connection").click()
    page.get_by_role("button", name="Connect", exact=True).click()
    page.get_by_role("button", name="Deny").click()
    expect(page.get_by_text("The provider did not give access: access_denied")).to_be_visible()
    page.get_by_role("button", name="Connect", exact=True).click()
    allow(page, "ada")
    page.get_by_role("button", name="Test", exact=True).click()
    expect(page.get_by_text("answered with the status 200")).to_be_visible()
    panel.check_quality()

    panel.open(f"/admin/tools/{tool.id}")
    page.get_by_role("tab", name="Access").click()
    page.locator("#connection-aliases").get_by_role("button").click()
    page.locator("#connection-aliases").get_by_label("Alias").fill("api")
    page.get_by_label("Bound connection").select_option("shop")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator("#save")).to_have_attribute("aria-busy", "false")
    assert Site(host).get(f"{provider.url}/me").output == [200, '{"sub":"ada"}']

    provider.revoke(provider.grants("refresh_token")[-1]["refresh_token"])
    assert Site(host).get(f"{provider.url}/me").error.kind == "connection"
    page.reload()
    expect(page.get_by_text("The connection shop has lost its access")).to_be_visible()
    page.get_by_role("tab", name="Access").click()
    page.get_by_role("button", name="Connect again").click()
    allow(page, "ada")
    assert Site(host).get(f"{provider.url}/me").output[0] == 200
    panel.open("/admin/connections")
    panel.check_quality()


def test_a_callback_that_this_browser_did_not_begin_is_refused(client, host, web_server):
    Site(host).add("oauth2-code", **code_flow(web_server))
    assert (
        "code_challenge_method=S256"
        in client.post("/admin/connections/connect?name=shop").headers["HX-Redirect"]
    )
    assert client.get("/admin/connections/callback?code=theirs&state=theirs").status_code == 422
    assert web_server.requests == []


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_has_a_form(client, kind):
    assert KINDS[kind].label in client.get(f"/admin/connections/new?kind={kind}").text


def test_a_form_renames_and_a_stale_one_is_refused(client, host):
    Site(host).add("header")
    form = {"kind": "header", "name": "store", "secret": "key", "hosts": "a.example, b.example"}
    assert client.post("/admin/connections/edit?name=shop", form | {"base_version": "old"}).status_code == 409
    assert client.post("/admin/connections/edit?name=shop", form).status_code == 200
    assert host.services.connection_store.get("store").spec.hosts == ("a.example", "b.example")
    assert "Bound" in client.get("/admin/connections/aliases?name=store&q=get").text
