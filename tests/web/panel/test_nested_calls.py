from playwright.sync_api import expect

from tests.support.model_servers import call
from tests.support.personas import store_body
from tests.web.panel.editor_page import open_editor
from tests.web.panel.persona_page import model, store_persona

__all__ = ["model"]

PAGE = [{"name": "page", "type": "integer", "required": True}]


def test_the_editor_knows_the_types_of_the_tools_that_a_tool_calls(panel, host):
    store_body(host, "rows", "console.log('inside'); return [params.page]", parameters=PAGE)
    editor = open_editor(panel, store_body(host, "outer", "return 1"))
    editor.tab("Access").get_by_label("Tools that it calls").fill("rows")
    editor.write("export default (): Promise<number> => tools.rows({ page: 'one' })")
    expect(editor.page.locator("#monaco .squiggly-error")).to_have_count(1)
    editor.write("export default (): Promise<number> => tools.rows({ page: 1 })")
    expect(editor.page.locator("#monaco .squiggly-error")).to_have_count(0)

    editor.run()
    editor.result.get_by_text("tools.rows").click()
    expect(editor.result.locator(".trace .trace .console")).to_have_text("inside")
    editor.save()
    assert host.tools.get("outer").spec.uses == ("rows",)


def test_a_conversation_shows_the_code_and_its_calls_and_the_run_replays(panel, host, model):
    store_body(host, "rows", "console.log('inside'); return [params.page]", parameters=PAGE)
    store_persona(host, tools=["rows"], tool_mode="code")
    model.will(call("run_code", code="const all = await tools.rows({ page: 3 })\nreturn all[0] < 4"), "Yes")
    host.chat("Support", "Is it?", conversation="c")
    page = panel.open("/admin/conversations")
    page.get_by_role("link", name="Is it?").click()
    page.locator(".tool-call summary").click()
    expect(page.locator("[data-part=arguments]")).to_contain_text("return all[0] < 4")
    page.locator(".timeline summary").click()
    expect(page.locator(".trace .trace .console")).to_have_text("inside")

    page.get_by_role("link", name="Open the run").first.click()
    page.get_by_role("button", name="Replay").click()
    expect(page.locator("#replayed")).to_contain_text("The outcome is the same")
