"""A tool's life in the browser, from the first admin on."""

from playwright.sync_api import expect

from tests.support.browser import PASSWORD
from tests.support.scripts import store
from tests.web.panel.editor_page import Editor, open_editor
from toolhost.vault.masking import MASK
from toolhost.web.panel import first_admin_path

PRICING = """function invoke(params) {
  const price = { net: 10 * params.query.length };
  return { total: price.net * 1.5 };
}
"""
# A toast is gone after three seconds, whether or not the test has looked.
WATCH_TOASTS = """() => {
  const [box, shown] = [document.querySelector("#toasts"), []];
  new MutationObserver(() => shown.push(box.innerText)).observe(box, { childList: true });
  return shown;
}"""


def test_the_first_admin_reaches_a_test_run_in_three_clicks(host, visitor):
    visitor.context.grant_permissions(["clipboard-write"])
    page = visitor.open(first_admin_path(host))
    page.get_by_label("Username").fill("ada")
    page.get_by_label("Password").fill(PASSWORD)
    visitor.check_quality()
    page.get_by_role("button", name="Create admin").click()

    expect(page.get_by_role("heading", name="Write your first tool")).to_be_visible()
    visitor.check_quality()
    page.get_by_role("link", name="Meeting time").click()

    editor = Editor(page)
    page.get_by_role("button", name="Run", exact=True).click()
    expect(editor.part("output")).to_contain_text('"time": "2027-03-16T11:00"')
    expect(editor.part("model")).to_contain_text("tokens")
    expect(editor.part("details")).to_contain_text("New York and Tokyo")
    expect(editor.part("console")).to_contain_text("In UTC that is")
    expect(editor.result.locator(".gauge")).to_have_count(3)
    visitor.check_quality()

    editor.save()
    for tab in ("Definition", "Access", "Documents", "Model view", "Use it"):
        expect(editor.tab(tab).locator("h2").first).to_be_visible()
        visitor.check_quality()
    expect(page.locator("#use")).to_contain_text("""toolhost run meeting_time --params '{"time": "2027-""")
    page.get_by_role("tab", name="curl").click()
    toasts = page.evaluate_handle(WATCH_TOASTS)
    page.get_by_role("button", name="Copy the curl snippet").click()
    page.wait_for_function("shown => shown.includes('Copied.')", arg=toasts)

    page.get_by_role("navigation", name="Main").get_by_role("link", name="Tools").click()
    expect(page.get_by_role("row", name="Meeting time")).to_contain_text("Enabled")
    visitor.check_quality()


def test_a_bug_is_found_fixed_kept_as_a_test_broken_and_restored(host, panel):
    editor = open_editor(panel)
    page = editor.page
    editor.describe("Price an order")
    editor.write(PRICING.replace("price.net *", "cost.net *"))
    editor.argument("query").fill("four")
    editor.run()
    expect(editor.result).to_contain_text("cost is not defined")
    expect(editor.result.get_by_role("button", name="line 3")).to_be_visible()
    expect(editor.code.locator(".view-line", has=page.locator(".error-note"))).to_contain_text("cost.net")
    panel.check_quality()

    editor.write(PRICING)
    editor.run()
    expect(editor.part("output")).to_contain_text('"total": 60')
    page.get_by_role("button", name="Save as test").click()
    expect(page.get_by_role("tab", name="Saved tests")).to_contain_text("1 passing")

    editor.write(PRICING.replace("1.5", "2"))
    editor.save()
    difference = page.locator("#tests [data-difference=output]")
    expect(difference.locator(".removed")).to_contain_text("60")
    expect(difference.locator(".added")).to_contain_text("80")
    panel.check_quality()

    page.get_by_role("link", name="Versions").click()
    expect(page.get_by_role("link", name="Version 2")).to_contain_text("Changed script")
    expect(page.locator(".editor.original")).to_contain_text("price.net * 1.5")
    expect(page.locator(".editor.modified")).to_contain_text("price.net * 2")
    panel.check_quality()
    page.get_by_role("link", name="Version 1").click()
    page.get_by_role("button", name="Restore version 1").click()
    page.get_by_role("dialog").get_by_role("button", name="Restore version 1").click()

    expect(page.get_by_text("Restored version 1 as version 3.")).to_be_visible()
    expect(page.get_by_role("tab", name="Saved tests")).to_contain_text("1 passing")
    assert host.tools.get("price_an_order").spec.script == PRICING
    actions = [entry.action for entry in host.services.audit_log.list().items]
    assert actions == ["tool.restore", "tool.save", "test.create", "tool.create", "admin.sign_in"]


def test_a_secret_is_bound_in_the_editor_sent_for_real_and_shown_masked(host, panel, web_server):
    value = "sk-live-4f9a8b7c6d5e"
    script = f"""function invoke() {{
      const key = secrets.get("shop_key");
      console.log("using", key);
      return [key, http.get("{web_server.url}/orders", {{ headers: {{ "X-Key": key }} }}).status];
    }}"""
    tool = store(host, script)
    editor = open_editor(panel, tool)
    page, access = editor.page, editor.tab("Access")
    access.get_by_role("button", name="Add alias").click()
    page.keyboard.type("shop_key")
    editor.run()
    expect(editor.result).to_contain_text("Missing required credential bindings")

    access.get_by_role("button", name="New secret").click()
    page.get_by_role("dialog").get_by_label("Value").fill(value)
    panel.check_quality()
    page.get_by_role("button", name="Add and bind").click()
    expect(access.get_by_label("Bound secret")).to_have_value("shop_key")
    editor.run()
    editor.part("calls").get_by_text("http.get").click()

    assert web_server.requests[0].headers["X-Key"] == value
    expect(editor.part("calls")).to_contain_text(f'"X-Key": "{MASK}"')
    expect(editor.part("console")).to_contain_text(f"using {MASK}")
    assert value not in page.content()
    panel.check_quality()
    editor.save()
    assert host.services.vault.bindings(tool.id) == {"shop_key": "shop_key"}


def test_a_failed_run_is_replayed_against_the_draft_without_a_request(host, panel, web_server):
    script = f'function invoke() {{\n  return http.get("{web_server.url}/x").stats.toFixed();\n}}'
    tool = store(host, script)
    failed = host.run("probe")
    editor = Editor(panel.open(f"/admin/tools/{tool.id}?replay={failed.id}"))
    expect(editor.result.get_by_role("button", name="line 2")).to_be_visible()

    editor.write(script.replace("stats", "status"))
    editor.page.get_by_role("button", name="Replay again").click()
    expect(editor.result).to_contain_text("The outcome differs from the recorded one.")
    expect(editor.result.locator(".badge").first).to_have_text("OK")
    assert len(web_server.requests) == 1
    panel.check_quality()
