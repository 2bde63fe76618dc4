"""Nothing that an admin has typed is lost, or silently written over."""

from playwright.sync_api import expect

from tests.support.browser import PASSWORD
from tests.support.scripts import store
from tests.web.panel.editor_page import Editor, open_editor

FIRST, MINE, THEIRS = (f'function invoke() {{ return "{word}"; }}' for word in ("first", "mine", "theirs"))


def test_a_closed_tab_keeps_the_draft_until_it_is_discarded(host, panel):
    tool = store(host, FIRST)
    open_editor(panel, tool).write(MINE)
    panel.page.close()
    panel.page = panel.context.new_page()

    editor = open_editor(panel, tool)
    expect(editor.code).to_contain_text("mine")
    panel.check_quality()
    editor.page.get_by_role("button", name="Discard the draft").click()
    expect(editor.code).to_contain_text("first")
    expect(editor.page.locator("#restored")).to_be_hidden()


def test_a_refused_save_names_the_cause_and_keeps_the_draft(host, panel):
    editor = open_editor(panel)
    editor.write("function invoke( {")
    editor.page.keyboard.press("Control+s")
    expect(editor.page.locator("#name")).to_be_focused()

    editor.describe("Café prices")
    panel.expect_refusal(422)
    editor.save()
    expect(editor.page.locator("#save-error")).to_contain_text("line 1")
    editor.page.reload()
    expect(Editor(editor.page).code).to_contain_text("function invoke( {")
    expect(editor.page.locator("#tool_name")).to_have_value("cafe_prices")
    assert host.tools.list().items == []


def test_a_draft_is_saved_after_signing_in_again_in_another_tab(host, panel):
    editor = open_editor(panel, store(host, FIRST))
    editor.write(MINE)
    host.services.admins.set_password("ada", PASSWORD)
    panel.expect_refusal(401)
    editor.save()
    expect(editor.page.locator("#save-error")).to_contain_text("Your sign-in has ended")

    panel.page = panel.context.new_page()
    panel.sign_in("ada")
    token = panel.page.locator("meta[name=csrf-token]").get_attribute("content")
    expect(editor.page.locator("meta[name=csrf-token]")).to_have_attribute("content", token)
    editor.page.bring_to_front()
    editor.save()
    assert host.tools.get("probe").spec.script == MINE


def test_saving_over_another_admin_takes_a_comparison_and_a_decision(host, panel):
    tool = store(host, FIRST)
    editor = open_editor(panel, tool)
    editor.write(MINE)
    host.tools.save(tool.spec.changed(script=THEIRS, summary="Theirs"), author="bob", tool_id=tool.id)
    panel.expect_refusal(409)
    editor.save()

    dialog = editor.page.get_by_role("dialog")
    expect(dialog).to_contain_text("bob saved version 2")
    expect(dialog.locator(".editor.original").first).to_contain_text("theirs")
    expect(dialog.locator(".editor.modified").first).to_contain_text("mine")
    assert host.tools.get("probe").spec.script == THEIRS
    panel.check_quality()

    dialog.get_by_role("button", name="Save mine as the newest").click()
    expect(editor.page.get_by_role("link", name="Versions")).to_contain_text("3")
    assert host.tools.get("probe").spec.script == MINE
