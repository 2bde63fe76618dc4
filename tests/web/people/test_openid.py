"""Signing in through npm's oidc-provider."""

import re
from datetime import timedelta
from secrets import token_urlsafe
from urllib.parse import parse_qsl, urlsplit

import pytest
from playwright.sync_api import expect
from sqlalchemy import update

from tests.support.api import ok
from tests.support.browser import PASSWORD
from tests.support.members import admit, person_of
from tests.support.oidc import CLIENT_ID, CLIENT_SECRET, OidcProvider
from tests.support.panel_client import PanelClient
from tests.support.personas import store_persona
from toolhost.connections.sign_in.providers import ProviderSpec
from toolhost.db.base import now
from toolhost.db.members import IdentityRow

pytestmark = pytest.mark.slow

ACCOUNTS = {
    "u1": {"name": "Mia Wong", "email": "mia@Example.com", "email_verified": True, "groups": ["support"]},
    "u2": {"name": "Mia Wong", "email": "mia@example.com", "email_verified": True},
    "unverified": {"email": "boss@example.com", "email_verified": False},
    "subdomain": {"email": "a@mail.example.com", "email_verified": True, "groups": ["Support"]},
    "named_ada": {"preferred_username": "ada", "groups": ["support"]},
}


@pytest.fixture(scope="module")
def provider():
    with OidcProvider("http://localhost/sign-in/callback", accounts=ACCOUNTS) as provider:
        yield provider


def add(host, provider, **changes):
    host.services.vault.set("client", CLIENT_SECRET)
    fields = {
        "issuer": provider.url,
        "client_id": CLIENT_ID,
        "secret": "client",
        "private_hosts": ["127.0.0.1"],
    }
    return host.services.providers.create(ProviderSpec(name="Acme", **fields | changes))


def sign_in(app, provider, account):
    client = PanelClient(app)
    client.answer = client.get(provider.sign_in(client.get("/sign-in/with/1").location, account))
    return client


def last_note(host):
    return host.services.audit_log.list().items[0].note


def test_nobody_is_admitted_by_default(host, app, provider):
    add(host, provider)
    assert "not admitted" in sign_in(app, provider, "u1").answer.text
    assert "Verified domain: example.com. Groups: support." in last_note(host)
    assert host.services.members.list().items == []


@pytest.mark.parametrize(
    ("rule", "admitted"),
    [
        ({"domain": "@EXAMPLE.com"}, {"u1", "u2"}),
        ({"group": "support"}, {"u1", "named_ada"}),
        ({"everyone": True}, set(ACCOUNTS)),
    ],
)
def test_a_rule_admits_exactly_its_people(host, app, provider, rule, admitted):
    add(host, provider), admit(host, "staff", {"provider": "Acme", **rule})
    assert {name for name in ACCOUNTS if person_of(sign_in(app, provider, name))} == admitted


def test_only_the_subject_says_who_someone_is(host, app, provider):
    add(host, provider), admit(host, "all", {"provider": "Acme", "everyone": True})
    host.services.admins.create("ada", PASSWORD)
    people = [person_of(sign_in(app, provider, name)).reference for name in ("u1", "u2", "named_ada", "u1")]
    assert people == ["member:1", "member:2", "member:3", "member:1"]


def test_what_the_provider_said_is_replaced_at_each_sign_in_and_lapses(host, app, provider):
    add(host, provider), admit(host, "all", {"provider": "Acme", "domain": "example.com"})
    rules = admit(host, "support", {"provider": "Acme", "group": "support"})
    earlier = sign_in(app, provider, "u2")

    def stored(**values):
        with host.services.database.write() as session:
            session.execute(update(IdentityRow).values(values))

    stored(confirmed_at=now() - timedelta(days=15))
    assert person_of(earlier) is None
    stored(confirmed_at=now(), groups=["support"])
    host.services.groups.delete(host.services.groups.get("all").id)
    assert host.services.members.get(1).provider_groups == (rules.name,)
    assert (person_of(sign_in(app, provider, "u2")), person_of(earlier)) == (None, None)


def test_the_request_has_state_nonce_and_pkce(host, app, provider):
    add(host, provider)
    asked = [dict(parse_qsl(urlsplit(app.test_client().get("/sign-in/with/1").location).query)) for _ in "ab"]
    assert all(asked[0][name] != asked[1][name] for name in ("state", "nonce", "code_challenge"))
    assert (asked[0]["code_challenge_method"], asked[0]["scope"]) == ("S256", "openid email profile groups")


@pytest.mark.parametrize(
    ("name", "when", "cause"),
    [
        ("nonce", "out", "nonce"),
        ("code_challenge", "out", "invalid_grant"),
        ("iss", "back", "another provider"),
    ],
)
def test_an_answer_to_another_request_is_refused(host, app, provider, name, when, cause):
    add(host, provider), admit(host, "all", {"provider": "Acme", "everyone": True})

    def changed(url, now_is):
        return re.sub(rf"\b{name}=[^&]+", f"{name}={'x' * 43}", url) if when == now_is else url

    client = PanelClient(app)
    answer = provider.sign_in(changed(client.get("/sign-in/with/1").location, "out"), "u1")
    assert client.get(changed(answer, "back")).status_code == 403
    assert cause in last_note(host)


def test_a_visitor_is_not_shown_why_the_provider_fails_but_the_admin_is(host, app, provider):
    add(host, provider, issuer=f"{provider.url}/nowhere")
    page = app.test_client().get("/sign-in/with/1")
    assert (page.status_code, "127.0.0.1" in page.text, "127.0.0.1" in last_note(host)) == (403, False, True)


def test_a_long_way_back_survives_and_the_cookie_stays_small_enough(host, app, provider):
    add(host, provider), admit(host, "all", {"provider": "Acme", "everyone": True})
    client = PanelClient(app)
    for _ in range(5):
        wanted = f"/account?state={token_urlsafe(1400)}"
        left = client.get("/sign-in/with/1", query_string={"next": wanted})
        assert len(left.headers["Set-Cookie"]) < 4000
    assert client.get(provider.sign_in(left.location, "u1")).location == wanted


def test_a_providers_test_says_over_rest_whether_it_passed(host, admin, provider, web_server):
    real = add(host, provider)
    other = host.services.providers.create(ProviderSpec(name="B", issuer=web_server.url, client_id="b"))
    passed, failed = (ok(admin.post(f"/providers/{each.id}/test")) for each in (real, other))
    assert (passed["ok"], failed["ok"]) == (True, False)
    assert "answered with the status 404" in failed["message"]


@pytest.fixture
def for_browser(site_url, visitor):
    with OidcProvider(f"{site_url}/sign-in/callback", accounts=ACCOUNTS) as provider:
        yield provider
    visitor.problems = [one for one in visitor.problems if f"another host: {provider.url}/" not in one]


def at_provider(page, account, button="Allow"):
    page.get_by_label("Account", exact=True).fill(account)
    page.get_by_role("button", name=button).click()


def test_an_admin_sets_a_provider_up_and_a_member_signs_in_through_it(host, panel, for_browser):
    store_persona(host), host.services.vault.set("client", CLIENT_SECRET)
    page = panel.open("/admin/members/providers")
    page.get_by_role("link", name="New OpenID provider").click()
    for label, value in {
        "Issuer": for_browser.url,
        "Client ID": CLIENT_ID,
        "Private hosts": "127.0.0.1",
    }.items():
        page.get_by_label(label).fill(value)
    page.locator("main form.card").get_by_label("Name", exact=True).fill("Acme")
    page.get_by_label("Client secret").select_option("client")
    panel.check_quality()
    page.get_by_role("button", name="Add the provider").click()
    page.get_by_role("button", name="Test").click()
    expect(page.get_by_text("and its keys")).to_be_visible()

    panel.open("/admin/members/groups/new")
    page.get_by_label("Name", exact=True).fill("Support")
    page.get_by_label("Personas by name").fill("Helper")
    page.keyboard.press("Enter")
    page.get_by_label("Groups there").fill("sales\nsupport\n")
    panel.check_quality()
    page.get_by_role("button", name="Add the group").click()
    expect(page.get_by_role("row", name="Support Helper")).to_contain_text("Acme: group support")

    page.get_by_role("button", name="Sign out").click()
    page.wait_for_url("**/sign-in")
    panel.open("/account")
    panel.check_quality()
    panel.expect_refusal(403)
    page.get_by_role("link", name="Continue with Acme").click()
    at_provider(page, "u1", "Deny")
    expect(page.get_by_text("Acme did not sign you in")).to_be_visible()

    panel.open("/account")
    page.get_by_role("link", name="Continue with Acme").click()
    at_provider(page, "u1")
    expect(page.get_by_text("Signed in as Mia Wong.")).to_be_visible()
    panel.check_quality()
    expect(panel.open("/admin/tools").get_by_text("The panel is for admins")).to_be_visible()
    assert host.services.people.find("member:1").caller.scopes.personas == ("Helper",)


def test_an_admin_links_a_provider_and_signs_in_through_it(host, panel, for_browser):
    add(host, for_browser)
    page = panel.open("/admin/account")
    page.get_by_role("button", name="Link Acme").click()
    page.get_by_label("Your password here").fill(PASSWORD)
    page.get_by_role("button", name="Continue to Acme").click()
    at_provider(page, "u2")
    expect(page.get_by_text("as mia@example.com")).to_be_visible()

    panel.context.clear_cookies()
    panel.open("/admin/secrets").get_by_role("link", name="Continue with Acme").click()
    at_provider(page, "u2")
    expect(page.get_by_role("heading", name="Secrets", exact=True)).to_be_visible()
