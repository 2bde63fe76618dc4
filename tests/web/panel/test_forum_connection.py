from playwright.sync_api import expect

from tests.support.automations import automate
from tests.support.community import live
from tests.support.discourse_stand_in.fixtures import stand_in
from toolhost.automations.events import OtherEvent

__all__ = ["live", "stand_in"]


def test_settings_show_whether_the_key_works_and_run_the_check(panel, live, stand_in):
    page = panel.open("/admin/settings/forum")
    expect(page.get_by_text("The site takes the API key")).to_be_visible()
    page.get_by_role("button", name="Check the connection").click()
    expect(page.get_by_text("Nothing differs")).to_be_visible()
    panel.check_quality()
    stand_in.api_key = "another"
    page.reload()
    expect(page.get_by_text("The forum refused the API key")).to_be_visible()


def test_deliveries_are_filtered_by_outcome(panel, host):
    for outcome in ("ignored", "refused"):
        host.automations.deliveries.add_other(OtherEvent("ping", f"It was {outcome}."), outcome)
    page = panel.open("/admin/logs/deliveries")
    panel.check_quality()
    page.get_by_label("Outcome").select_option("refused")
    expect(page.get_by_text("It was ignored.")).to_be_hidden()
    expect(page.get_by_text("It was refused.")).to_be_visible()


def test_an_automation_for_another_sites_categories_says_that_it_has_stopped(client, host, live, stand_in):
    automation = automate(host, categories=["General"])
    stand_in.subfolder = "/other"
    stand_in.connect(host.services)
    assert "Stopped" in client.get("/admin/automations").text
    assert "save it again" in client.get(f"/admin/automations/{automation.id}").text
