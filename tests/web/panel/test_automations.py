from playwright.sync_api import expect

from tests.support.automations import automate
from tests.support.discourse_stand_in.fixtures import stand_in  # noqa: F401
from tests.support.discourse_stand_in.webhooks import connect_with_webhook
from tests.support.personas import store_body


def test_an_admin_schedules_a_tool_runs_it_and_turns_it_off(panel, host):
    store_body(host, "digest", "throw new Error('<b>No paper</b>')")
    store_body(host, "other", "return 1")
    page = panel.open("/admin/automations")
    page.get_by_role("link", name="New automation").click()
    page.get_by_label("Name", exact=True).fill("Weekly <i>digest</i>")
    expect(page.locator("#tool-names option")).to_have_text(["digest", "other"])
    page.get_by_label("Tool", exact=True).fill("digest")
    expect(page.locator("#tool-names option")).to_have_text(["digest"])
    page.get_by_label("Cron expression").fill("61 9 * * 1")
    expect(page.get_by_text("bad minute")).to_be_visible()
    page.get_by_label("Cron expression").fill("30 9 * * 1")
    page.get_by_label("Time zone").fill("Asia/Tokyo")
    expect(page.get_by_text("09:30 JST")).to_be_visible()
    expect(page.get_by_label("Categories")).to_be_hidden()
    page.get_by_role("button", name="Create the automation").click()

    page.get_by_role("button", name="Run now").click()
    expect(page.get_by_text("<b>No paper</b>")).to_be_visible()
    panel.check_quality()

    panel.open("/admin/automations")
    expect(page.get_by_role("row", name="Weekly <i>digest</i>")).to_contain_text(
        "At 09:30 on Monday (Asia/Tokyo)"
    )
    page.get_by_role("button", name="Turn off").click()
    expect(page.get_by_role("button", name="Turn on")).to_be_visible()
    panel.check_quality()
    assert not host.automations.store.list().items[0].spec.enabled


def test_an_event_trigger_ignores_the_hidden_schedule(client, host, stand_in):  # noqa: F811
    path = f"/admin/automations/{automate(host).id}"
    assert "none is set up" in client.get("/admin/automations").text
    connect_with_webhook(stand_in, host.services)
    form = {"name": "Triage", "tool_name": "probe", "trigger": "topic_created", "cron": "0 9 * * *"}
    assert client.post(path, form | {"categories": "general\r\n\r\n"}).status_code == 200
    (saved,) = host.automations.store.list().items
    assert (saved.spec.cron, saved.spec.categories) == (None, ("general",))
    assert "none is set up" not in client.get("/admin/automations").text
    assert "not valid JSON" in client.post(path, form | {"params": "{"}).json["error"]["message"]
    client.post(f"{path}/delete")
    assert host.automations.store.list().items == []


def test_a_read_only_account_cannot_run_one(reader, host):
    assert reader.post(f"/admin/automations/{automate(host).id}/run").status_code == 403
