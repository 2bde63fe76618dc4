from playwright.sync_api import expect

from tests.support.npm_registry import npm_registry
from tests.support.scripts import store

SLOW = {"timeout": 60_000}


def test_an_admin_adds_upgrades_and_removes_a_package(panel, host, tmp_path, monkeypatch):
    page = panel.page
    with npm_registry(tmp_path / "npm", monkeypatch) as registry:
        files = {"index.js": "module.exports = 19", "index.d.ts": ""}
        registry.publish("@acme/rate", files, description="<b>VAT</b> rates")
        page.get_by_role("link", name="Packages", exact=True).click()
        page.get_by_role("button", name="Add packages").click()
        page.get_by_role("textbox", name="Packages").fill("npm install @acme/rate")
        page.get_by_role("button", name="Add", exact=True).click()
        expect(page.get_by_text("Added @acme/rate 1.0.0.")).to_be_visible(**SLOW)
        expect(page.get_by_text("<b>VAT</b> rates")).to_be_visible()
        panel.check_quality()

        tool = store(host, "import rate from '@acme/rate'; export default () => rate")
        host.tests.keep(tool.id, host.run("probe"), author="test", name="usual")
        registry.publish("@acme/rate", {**files, "index.js": "module.exports = 7"}, "1.1.0")
        page.get_by_role("link", name="@acme/rate").click()
        panel.expect_refusal(409)
        page.get_by_role("button", name="Upgrade").click()
        expect(page.get_by_text("breaks 1 tool: probe (usual)")).to_be_visible(**SLOW)
        page.get_by_text("Locked versions").click()
        panel.check_quality()
        page.get_by_label("Upgrade even if tests then fail").check()
        page.get_by_role("button", name="Upgrade").click()
        expect(page.get_by_text("Now failing: probe (usual).")).to_be_visible(**SLOW)

    host.tools.delete(tool.id)
    page.get_by_role("button", name="Remove").click()
    page.get_by_role("dialog").get_by_role("button", name="Remove").click()
    expect(page.get_by_text("Removed @acme/rate.")).to_be_visible()
    assert "@acme/rate" not in host.modules.packages.all()
