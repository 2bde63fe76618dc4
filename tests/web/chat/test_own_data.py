"""The whole way in Chromium, with npm's oidc-provider both to sign in and as the service with the data."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import PASSWORD, Visitor
from tests.support.connections import Site, code_flow
from tests.support.members import admit
from tests.support.model_servers import call
from tests.support.oidc import CLIENT_ID, OidcProvider
from tests.support.personas import store_body, store_persona
from tests.web.chat.chatting import say
from toolhost.connections.sign_in.providers import ProviderSpec

ACCOUNTS = {
    name: {"name": name.title(), "email": f"{name}@example.com", "groups": ["staff"]}
    for name in ("mia", "max")
}


@pytest.fixture
def provider(host, site_url):
    callbacks = (f"{site_url}/sign-in/callback", f"{site_url}/chat/connections/callback")
    with OidcProvider(*callbacks, accounts=ACCOUNTS) as provider:
        services = host.services
        services.admins.create("owner", PASSWORD)
        Site(host).add(
            "oauth2-code",
            personal=True,
            **code_flow(provider) | {"scopes": ["openid email"], "params": ["prompt=consent"]},
        )
        client = {"client_id": CLIENT_ID, "secret": "key", "private_hosts": ["127.0.0.1"]}
        services.providers.create(ProviderSpec(name="Acme", issuer=provider.url, **client))
        admit(host, "staff", {"provider": "Acme", "group": "staff"})

        body = f"""const response = await fetch("{provider.url}/me", {{connection: "api"}});
            return {{email: (await response.json()).email}}"""
        returns = {"type": "struct", "fields": [{"name": "email", "type": "string"}]}
        tool = store_body(
            host, "profile", body, connections=["api"], returns=returns, summary="Read your profile"
        )
        services.connection_store.replace_bindings(tool.id, {"api": "shop"})
        store_persona(host, tools=["profile"])
        yield provider


def allow(page, account):
    page.get_by_label("Account", exact=True).fill(account)
    page.get_by_role("button", name="Allow").click()


def test_two_members_sign_in_connect_an_account_and_each_get_their_own_data(visitor, model, provider):
    with visitor.context.browser.new_context() as context:
        people = {"mia": visitor, "max": Visitor(context, visitor.url)}
        for name, browser in people.items():
            page = browser.open("/chat")
            page.get_by_role("link", name="Continue with Acme").click()
            allow(page, name)
            model.will(call("profile"), "Please connect your account first.")
            say(page, f"What is the address of {name}?")
            expect(page.locator("[data-status=done]")).to_contain_text("Needs your account")
            browser.check_quality()
            page.get_by_role("link", name="Connect your account").click()
            expect(page.get_by_text("Not connected")).to_be_visible()
            browser.check_quality()
            page.get_by_role("button", name="Connect", exact=True).click()
            allow(page, name)
            expect(page.get_by_text("Your account is connected.")).to_be_visible()

        for name, browser in people.items():
            model.will(call("profile"), "There it is.")
            say(browser.page, "And now?")
            expect(browser.page.locator("[data-status=done] .drawing dd")).to_have_text(f"{name}@example.com")
            expect(browser.page.get_by_role("list", name="Conversations")).to_have_text(
                f"What is the address of {name}?"
            )

        page = visitor.open("/chat/connections")
        page.get_by_role("button", name="Disconnect").click()
        page.get_by_role("dialog").get_by_role("button", name="Disconnect").click()
        expect(page.get_by_text("Not connected")).to_be_visible()
        expect(people["max"].open("/chat/connections").locator(".badge")).to_have_text("Connected")
    for browser in people.values():
        browser.problems[:] = [
            problem for problem in browser.problems if f"host: {provider.url}/" not in problem
        ]
        assert browser.problems == []
