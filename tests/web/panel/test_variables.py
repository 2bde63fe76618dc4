from playwright.sync_api import expect

from tests.support.scripts import store


def test_a_variable_that_a_tool_lacks_is_set_from_its_editor_and_deleted(host, panel):
    tool = store(host, "function invoke() { return vars.get('jira') }")
    page = panel.open(f"/admin/tools/{tool.id}")
    page.get_by_role("link", name="Set jira").click()
    page.get_by_label("Value").fill("https://jira.example.com/<b>\n")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("row", name="jira")).to_contain_text("probe")
    assert host.run("probe").output == "https://jira.example.com/<b>"
    panel.check_quality()

    page.get_by_role("link", name="jira").click()
    page.get_by_role("button", name="Delete").click()
    expect(page.get_by_role("dialog")).to_contain_text("It is read by probe.")
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page.get_by_text("jira is not set, and is read by probe.")).to_be_visible()
