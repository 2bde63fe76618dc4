"""Access is what it looks like."""

import pytest
from playwright.sync_api import expect

from tests.support.api import client_with, model, ok
from tests.support.browser import PASSWORD
from tests.support.panel_client import PanelClient
from tests.support.personas import store_body, store_persona
from toolhost.accounts.keys import KeySpec
from toolhost.accounts.scopes import Scopes
from toolhost.admin import keys, sessions

__all__ = ["client_with", "model"]


def test_removing_an_admin_lists_their_keys_and_revokes_those_not_handed_over(panel, host):
    ben = host.services.admins.create("ben", PASSWORD).caller
    laptop, shop = (keys.create(host, ben, KeySpec(name=name)) for name in ("Laptop", "Shop"))
    old = host.services.keys.create(KeySpec(name="Old"))
    page = panel.open("/admin/settings/accounts")
    page.get_by_role("button", name="Change ben").click()
    page.get_by_role("button", name="Remove").click()
    expect(page.get_by_text("These keys have no owner")).to_contain_text("Old")
    page.get_by_label("Shop").select_option("ada")
    panel.check_quality()
    page.get_by_role("button", name="Remove the account").click()
    expect(page.get_by_text("Removed ben. Revoked Laptop. ada now owns Shop.")).to_be_visible()
    now = [host.services.keys.get(key.id) for key in (laptop, shop, old)]
    assert [(key.state, key.owned_by) for key in now] == [
        ("revoked", None),
        ("active", "ada"),
        ("active", None),
    ]

    panel.open("/admin/logs/audit")
    expect(page.get_by_role("row", name="key.hand_over")).to_contain_text("owned by: ben → ada")
    panel.check_quality()


def test_naming_one_thing_narrows_a_key_and_its_page_lists_all_that_it_reaches(panel, host):
    for name in "lookup", "unrelated":
        store_body(host, name, "return 1")
    store_body(host, "ban", "return 1", grants=["forum_admin"])
    store_persona(host, "Helper", tools=["lookup", "ban", "Time"])
    store_persona(host, "Other", tools=["unrelated"])
    page = panel.open("/admin/keys/new")
    page.get_by_label("Name", exact=True).fill("Shop")
    page.get_by_label("Personas by name").fill("Helper")
    page.get_by_role("button", name="Create the key").click()
    key = host.services.keys.authenticate(page.locator("[data-copy-source]").inner_text())
    assert (key.scopes, key.owned_by) == (Scopes(tools=(), personas=("Helper",)), "ada")

    panel.open(f"/admin/keys/{key.id}")
    reached = page.get_by_role("table").locator("tbody tr")
    expect(reached).to_have_text(["lookup Through Helper", "Time Built in Through Helper"])
    panel.check_quality()


@pytest.mark.parametrize("way", ["Replace", "Revoke"])
def test_a_key_is_revoked_from_its_page_and_its_successor_goes_on(panel, host, client_with, model, way):
    store_persona(host)
    model.will("Hello.")
    old, new = client_with(), client_with()
    reply = ok(old.post("/conversations", json={"persona": "Helper", "message": "Hi"}))
    path = f"/conversations/{reply['conversation_id']}"
    assert new.get(path).status_code == 404

    page = panel.open(f"/admin/keys/{old.key.id}")
    page.get_by_role("button", name=way, exact=True).click()
    if way == "Revoke":
        page.get_by_label("Its conversations go to").select_option(str(new.key.id))
    page.get_by_role("dialog").get_by_role("button", name=way).click()
    expect(page.get_by_text("has its conversations")).to_be_visible()
    if way == "Replace":
        new.headers["Authorization"] = f"Bearer {page.locator('[data-copy-source]').inner_text()}"
    assert (old.get(path).status_code, new.get(path).status_code) == (401, 200)


def test_a_password_reset_lifts_a_lockout_and_the_log_has_each_attempt(panel, host, app):
    host.services.admins.create("ben", PASSWORD)
    ben, tries = PanelClient(app), sessions.ATTEMPTS_PER_NAME_AND_ADDRESS
    for _ in range(tries):
        ben.sign_in("ben", "a wrong guess")
    assert ben.sign_in("ben").status_code == 429

    page = panel.open("/admin/settings/accounts")
    page.get_by_role("button", name="Change ben").click()
    page.get_by_role("button", name="Set a password").click()
    page.get_by_role("dialog").get_by_label("New password").fill("another long one")
    page.get_by_role("button", name="Set it and sign them out").click()
    expect(page.get_by_text("ben has a new password")).to_be_visible()
    assert ben.sign_in("ben", "another long one").status_code == 200
    logged = [entry.action for entry in host.services.audit_log.list(search="ben").items]
    assert logged == ["admin.sign_in", "admin.password", *["admin.sign_in_failed"] * tries]


@pytest.mark.parametrize("cookie_is_gone", [False, True])
def test_signing_out_works_with_an_ended_sign_in(panel, host, cookie_is_gone):
    host.services.admins.set_password("ada", PASSWORD)
    if cookie_is_gone:
        panel.context.clear_cookies()
    panel.page.get_by_role("button", name="Sign out").click()
    panel.page.wait_for_url("**/sign-in")


def test_a_mistake_is_named_by_the_label_of_its_field(panel):
    panel.expect_refusal(422)
    page = panel.open("/admin/keys/new")
    page.get_by_label("Name", exact=True).fill("Shop")
    page.get_by_label("Rate limit").fill("99999999")
    page.get_by_label("Last day").fill("2020-01-01")
    page.get_by_role("button", name="Create the key").click()
    expect(page.get_by_role("alert")).to_have_text(
        "Rate limit: must be at most 10,000,000. Last day: must be in the future, and within 100 years."
    )
