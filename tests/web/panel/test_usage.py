from playwright.sync_api import expect

from tests.support.panel_client import signed_in_client
from tests.support.personas import store_persona
from tests.web.panel.persona_page import model
from toolhost.models.usage import ledger
from toolhost.models.usage.budgets import BudgetSpec

__all__ = ["model"]

HOSTILE = "<img src=x onerror=alert(1)>"


def test_usage_is_broken_down_and_a_budget_is_set_changed_and_removed(panel, host, model, monkeypatch):
    # A day's spending starts again at midnight.
    moment = ledger.now()
    monkeypatch.setattr(ledger, "now", lambda: moment)
    model.add_to(host.services, "priced", input_price=1000, output_price=2000)
    store_persona(host, "Guide", model="priced", allowed_groups=["everyone"])
    store_persona(host, "Local", allowed_groups=["everyone"])
    model.will(*"abc")
    for persona, username in (("Guide", "sam"), ("Guide", HOSTILE), ("Local", "sam")):
        host.chat(persona, "Hi", context={"username": username})

    page = panel.open("/admin/usage")
    page.get_by_label("By", exact=True).select_option("persona")
    expect(page.get_by_role("row", name="Guide")).to_contain_text("$0.05")
    expect(page.get_by_role("row", name="Local")).to_contain_text("No price")
    page.get_by_role("link", name="Guide").click()
    expect(page.get_by_role("link", name="Only the persona Guide")).to_be_visible()
    page.get_by_label("By", exact=True).select_option("user")
    expect(page.get_by_role("row", name=HOSTILE)).to_contain_text("$0.0250")
    panel.check_quality()

    page.get_by_role("link", name="Budgets").click()
    page.get_by_label("For", exact=True).select_option("persona")
    page.get_by_label("Name").fill("Guide")
    page.get_by_label("Cost a day").fill("0.05")
    page.get_by_role("button", name="Set the budget").click()
    row = page.get_by_role("row", name="The persona Guide")
    expect(row.locator(".badge")).to_have_text("Spent")
    panel.check_quality()
    row.get_by_role("button", name="Change").click()
    page.get_by_role("dialog").get_by_label("Cost a day").fill("2")
    page.get_by_role("button", name="Save").click()
    expect(row).to_contain_text("of $2.00")
    row.get_by_role("button", name="Remove").click()
    page.get_by_role("dialog").get_by_role("button", name="Remove").click()
    expect(page.get_by_text("There is no budget")).to_be_visible()


def test_a_reader_sees_budgets_and_cannot_change_them(app, host):
    made = host.services.budgets.add(BudgetSpec(scope="site", tokens=0))
    reader = signed_in_client(app, role="read_only")
    assert "is spent for the site" in reader.get("/admin/usage").text
    assert "New budget" not in reader.get("/admin/usage/budgets").text
    assert reader.post(f"/admin/usage/budgets/{made.id}/delete").status_code == 403
    assert "first day must not be after" in reader.get("/admin/usage?since=2999-01-01").text
