"""Ada has a form open, Ben changes the record, and Ada saves another field."""

import pytest
from playwright.sync_api import expect

from tests.support.automations import automate
from tests.support.browser import PASSWORD
from tests.support.community import built_in, live
from tests.support.discourse_stand_in.fixtures import stand_in
from tests.support.embeddings import use_endpoint
from tests.support.scripts import store
from toolhost.accounts.keys import KeySpec
from toolhost.accounts.scopes import Scopes
from toolhost.admin import accounts, automations, documents, keys, models, secrets, site, tools
from toolhost.models.spec import ModelSpec

__all__ = ["built_in", "live", "stand_in"]


@pytest.fixture
def ben(panel, host):
    panel.expect_refusal(409)
    return host.services.admins.create("ben", PASSWORD).caller


def save_is_refused(page, label, value, changed, button="Save"):
    page.get_by_label(label, exact=True).first.fill(value)
    page.get_by_role("button", name=button, exact=True).click()
    expect(page.get_by_role("alert").first).to_contain_text(f"by ben: {changed}.")
    expect(page.get_by_label(label, exact=True).first).to_have_value(value)


def test_a_paused_automation_stays_paused_and_shows_no_next_time(panel, host, ben):
    automation = automate(host, trigger="schedule", cron="0 9 * * *")
    page = panel.open(f"/admin/automations/{automation.id}")
    expect(page.get_by_text("Next:")).to_be_visible()
    automations.set_enabled(host, ben, automation.id, False)
    save_is_refused(page, "Name", "Renamed", "enabled")

    page.reload()
    expect(page.get_by_text("It does not run while it is off.")).to_be_visible()
    expect(page.get_by_text("Next:")).to_have_count(0)
    page.get_by_label("Name").fill("Renamed")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Saved Renamed.")).to_be_visible()
    assert not host.automations.store.get(automation.id).spec.enabled


def test_a_key_does_not_get_administer_back(panel, host, ben):
    key = host.services.keys.create(KeySpec(name="Shop", scopes=Scopes(admin=True)))
    page = panel.open(f"/admin/keys/{key.id}")
    keys.save(host, ben, key.id, KeySpec(name="Shop"))
    save_is_refused(page, "Name", "Till", "scopes › admin")

    page.get_by_role("link", name="API keys").first.click()
    page.wait_for_url("**/admin/keys")
    page.go_back()
    expect(page.get_by_label("Administer")).not_to_be_checked()
    assert not host.services.keys.get(key.id).scopes.admin


def test_a_secret_keeps_its_hosts_and_a_stale_unbind_leaves_another_binding(panel, host, ben):
    tool, vault = (
        store(host, "function invoke() {}", secret_contracts=[{"alias": "key"}]),
        host.services.vault,
    )
    vault.set("other", "sk-other-value")
    vault.bind(tool.id, "key", vault.set("shop", "sk-first-value").name)
    page = panel.open("/admin/secrets/edit?name=shop")
    secrets.save(host, ben, "shop", None, ["shop.example.com"])
    save_is_refused(page, "New value", "sk-second-value", "hosts")
    assert (vault.get("shop").hosts, vault.value("shop")) == (("shop.example.com",), "sk-first-value")

    tools.bind(host, ben, tool.id, "key", "other")
    page.get_by_role("button", name="Unbind").click()
    page.get_by_role("dialog").get_by_role("button", name="Unbind").click()
    expect(page.get_by_text("It now binds key to other.")).to_be_visible()
    assert vault.bindings(tool.id) == {"key": "other"}


def test_a_model_and_the_embedding_model(panel, host, ben, web_server):
    spec, index = ModelSpec(name="small", provider="openai", model_id="gpt"), host.services.index
    host.services.models.add(spec)
    page = panel.open("/admin/models/edit?name=small")
    models.save(host, ben, spec.model_copy(update={"model_id": "other"}))
    save_is_refused(page, "Context window", "9000", "model id")

    use_endpoint(index, web_server)
    panel.open("/admin/models/embeddings")
    documents.set_embedding_model(host, ben, index.embedding_model().model_copy(update={"name": "his"}))
    save_is_refused(page, "Model", "hers", "name", "Test and save")
    assert (host.services.models.get().model_id, index.embedding_model().name) == ("other", "his")


def test_the_site_and_its_forum(panel, host, ben, live):
    page = panel.open("/admin/settings")
    site.save(host, ben, description="His")
    save_is_refused(page, "Title", "Hers", "description")

    panel.open("/admin/settings/forum")
    expect(page.get_by_text("Asking the site")).to_be_hidden()
    site.disconnect_forum(host, ben)
    page.get_by_role("button", name="Test and save").click()
    expect(page.get_by_role("alert").first).to_contain_text("has changed since you opened it")
    assert (host.services.site.get().description, host.services.site.get().live_forum) == ("His", None)


def test_an_account_that_was_promoted_is_not_removed_unseen(panel, host, ben):
    host.services.admins.create("rita", PASSWORD, "read_only")
    page = panel.open("/admin/settings/accounts/rita/delete")
    accounts.set_role(host, ben, "rita", "admin")
    page.get_by_role("button", name="Remove the account").click()
    expect(page.get_by_role("alert")).to_contain_text("by ben: role.")
    assert host.services.admins.get("rita").role == "admin"

    page.reload()
    key = keys.create(host, ben, KeySpec(name="Shop", owned_by="rita"))
    page.get_by_role("button", name="Remove the account").click()
    expect(page.get_by_role("alert")).to_contain_text(f"now also owns {key.actor}")
