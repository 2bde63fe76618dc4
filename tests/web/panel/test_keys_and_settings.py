from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.support.browser import PASSWORD
from tests.support.community import built_in
from tests.support.discourse_stand_in.fixtures import stand_in
from tests.support.panel_client import PanelClient
from tests.web.panel.persona_page import store_refund
from toolhost.accounts.keys import KeySpec
from toolhost.accounts.scopes import Scopes
from toolhost.errors import UnauthenticatedError

__all__ = ["built_in", "stand_in"]


def test_a_key_is_shown_once_has_its_scopes_and_is_revoked(panel, host):
    store_refund(host)
    last_day = datetime.now(UTC).date() + timedelta(days=3)
    page = panel.open("/admin/keys/new")
    panel.expect_refusal(404)
    page.get_by_label("Name", exact=True).fill("Shop")
    page.get_by_label("Chat with every persona").uncheck()
    page.get_by_label("Rate limit").fill("60")
    page.get_by_label("Last day").fill(str(last_day))
    page.get_by_label("Tools by name").fill("refnud")
    page.get_by_label("Tools by name").press("Enter")
    page.get_by_role("button", name="Create the key").click()
    expect(page.get_by_role("alert")).to_contain_text("refnud")
    page.get_by_role("button", name="Remove refnud").click()
    page.get_by_label("Tools by name").fill("refund")
    page.get_by_role("button", name="Create the key").click()

    secret = page.locator("[data-copy-source]").inner_text()
    key = host.services.keys.authenticate(secret)
    assert key.scopes == Scopes(tools=("refund",), personas=())
    assert (key.rate_limit, key.expires_at.date()) == (60, last_day)
    page.get_by_role("link", name="Done").click()
    expect(page.get_by_role("row", name="Shop")).to_contain_text("just now")
    assert secret not in page.content()

    page.get_by_role("button", name="Revoke").click()
    page.get_by_role("dialog").get_by_role("button", name="Revoke").click()
    expect(page.get_by_role("row", name="Shop")).to_contain_text("Revoked")
    with pytest.raises(UnauthenticatedError):
        host.services.keys.authenticate(secret)


def test_renaming_a_key_does_not_lengthen_its_life(client, host):
    expires_at = datetime.now(UTC) + timedelta(days=2)
    key = host.services.keys.create(KeySpec(name="Old", expires_at=expires_at))
    client.post(f"/admin/keys/{key.id}", {"name": "New", "expires_at": str(expires_at.date())})
    saved = host.services.keys.get(key.id)
    assert (saved.name, saved.expires_at) == ("New", expires_at)


def test_an_account_is_added_promoted_and_removed(panel, host):
    page = panel.open("/admin/settings/accounts")
    page.get_by_role("button", name="New account").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Username").fill("Rita")
    dialog.get_by_label("Password").fill(PASSWORD)
    dialog.get_by_role("button", name="Add the account").click()
    expect(page.get_by_role("row", name="rita")).to_contain_text("Read-only")
    page.get_by_role("button", name="Change rita").click()
    page.get_by_role("button", name="Make admin").click()
    dialog.get_by_role("button", name="Make admin").click()
    expect(page.get_by_text("rita is now an admin.")).to_be_visible()
    page.get_by_role("button", name="Change rita").click()
    page.get_by_role("button", name="Remove").click()
    page.get_by_role("button", name="Remove the account").click()
    expect(page.get_by_text("Removed rita.")).to_be_visible()
    assert [admin.username for admin in host.services.admins.list().items] == ["ada"]


def test_the_last_admin_stays_and_a_new_password_signs_its_owner_out(app, client, reader):
    assert client.post("/admin/settings/accounts/ada/role", {"role": "read_only"}).status_code == 409
    assert client.post("/admin/settings/accounts/ada/delete").status_code == 409
    client.post("/admin/settings/accounts/rita/password", {"password": "another long one"})
    assert reader.get("/admin/personas").status_code == 302
    assert PanelClient(app).sign_in("rita", "another long one").status_code == 200


def test_site_settings_are_checked_and_saved(client, host):
    fields = {"title": "Help desk", "description": "", "url": "help.example"}
    assert "https://" in client.post("/admin/settings", fields).json["error"]["message"]
    client.post("/admin/settings", fields | {"url": "https://help.example/"})
    site = host.services.site.get()
    assert (site.title, site.url) == ("Help desk", "https://help.example")


def test_a_forum_is_connected_only_with_a_working_bot_account(client, host, stand_in):
    host.services.vault.set("key", stand_in.api_key)
    fields = {"url": stand_in.url, "api_key_secret": "key", "bot_username": "nobody", "webhook_secret": ""}
    assert "no user nobody" in client.post("/admin/settings/forum", fields).json["error"]["message"]
    client.post(
        "/admin/settings/forum", fields | {"bot_username": stand_in.bot_username, "webhook_secret": "key"}
    )
    assert "/webhooks/discourse" in client.get("/admin/settings/forum").text
    assert stand_in.url in client.get("/admin/forum").text
    client.post("/admin/settings/forum/disconnect")
    assert host.services.site.get().live_forum is None


def test_the_logs_are_filtered(client, host):
    host.services.error_log.record("hook", "lookup", "x is not defined")
    host.services.error_log.record("provider", "Support", "Out of credit")
    host.services.audit_log.record("bob", "tool.save", "first_tool")
    host.services.audit_log.record("bob", "tool.delete", "second_tool")
    errors, audit = (
        client.get("/admin/logs?source=hook").text,
        client.get("/admin/logs/audit?q=BOB+delete").text,
    )
    assert "x is not defined" in errors and "Out of credit" not in errors
    assert "second_tool" in audit and "first_tool" not in audit


def test_the_forum_browser_shows_private_topics_searches_and_keeps_earlier_texts(client, built_in):
    built_in.forum.edit_post(built_in.alice, built_in.public.id, "Fixed now.", "solved")
    assert "swordfish" in client.get(f"/admin/forum/topics/{built_in.message.topic_id}").text
    for narrowed in ("?q=budget", f"/categories/{built_in.team_room.id}"):
        page = client.get(f"/admin/forum{narrowed}").text
        assert "Printer budget" in page and "Printer trouble" not in page
    assert "The printer **jams**." in client.get(f"/admin/forum/posts/{built_in.public.id}/revisions").text
    for missing in ("topics/999", "channels/999", f"topics/{2**70}"):
        assert client.get(f"/admin/forum/{missing}").status_code == 404
