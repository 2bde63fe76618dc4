"""Nothing that an admin has typed is lost, or silently written over."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import PASSWORD
from tests.support.scripts import store
from tests.support.waiting import wait_until
from tests.web.panel.editor_page import Editor, open_editor
from tests.web.panel.persona_page import save, store_persona

FIRST, MINE, THEIRS = (f'function invoke() {{ return "{word}"; }}' for word in ("first", "mine", "theirs"))


def test_a_closed_tab_keeps_the_draft_until_it_is_discarded(host, panel):
    tool = store(host, FIRST)
    watcher = panel.page
    open_editor(new_tab(panel), tool).write(MINE)
    close(panel.page, watcher)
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


def new_tab(panel):
    panel.page = panel.context.new_page()
    return panel


def close(page, watcher):
    """Waits until the browser has let go of the closed tab's lock."""
    page.close()
    held = "navigator.locks.query().then(({ held }) => held.length)"
    editors = sum("/admin/tools/" in each.url for each in watcher.context.pages)
    wait_until(lambda: watcher.evaluate(held) == editors)


def test_back_shows_what_another_admin_saved_meanwhile(host, panel):
    tool = store(host, FIRST, grants=["forum_admin"])
    editor = open_editor(panel, tool)
    page = editor.page
    editor.tab("Definition").locator("#description").fill("Mine.")
    editor.save()
    page.locator("#tool-actions").get_by_role("link", name="Runs").click()
    page.wait_for_url("**/runs?*")
    host.tools.update("probe", lambda spec: spec.changed(description="Theirs.", grants=[]), author="bob")

    page.go_back()
    definition = Editor(page).tab("Definition")
    expect(definition.locator("#description")).to_have_value("Theirs.")
    definition.locator("#summary").fill("Edited")
    editor.save()
    spec = host.tools.get("probe").spec
    assert (spec.summary, spec.description, list(spec.grants)) == ("Edited", "Theirs.", [])


def test_back_shows_what_another_admin_saved_in_a_persona(host, panel):
    persona = store_persona(host)
    page = panel.open(f"/admin/personas/{persona.id}")
    page.locator("#system_prompt").fill("Mine.")
    save(page)
    page.get_by_role("link", name="Versions").click()
    page.wait_for_url("**/versions")
    theirs = persona.spec.model_copy(update={"system_prompt": "Theirs."})
    host.personas.store.save(theirs, author="bob", persona_id=persona.id)

    page.go_back()
    page.locator("#name").fill("Renamed")
    expect(page.locator("#system_prompt")).to_have_value("Theirs.")
    save(page)
    spec = host.personas.store.get(persona.id).spec
    assert (spec.name, spec.system_prompt) == ("Renamed", "Theirs.")


def test_a_save_in_one_tab_leaves_the_draft_of_another(host, panel):
    tool = store(host, FIRST)
    first, second = open_editor(panel, tool), open_editor(new_tab(panel), tool)
    first.write(MINE)
    close(first.page, second.page)
    second.write(THEIRS)
    second.save()

    editor = open_editor(new_tab(panel), tool)
    expect(editor.code).to_contain_text("mine")
    expect(editor.page.locator("#restored")).to_contain_text("Version 2 has been saved since")


def test_two_blank_tools_each_keep_their_draft(panel):
    watcher = panel.page
    first = open_editor(new_tab(panel))
    first.write(MINE)
    second = open_editor(new_tab(panel))
    expect(second.code).to_contain_text("You asked for")
    second.write(THEIRS)
    first.page.reload()
    expect(first.code).to_contain_text("mine")
    close(first.page, watcher)
    close(second.page, watcher)

    editor = open_editor(new_tab(panel))
    expect(editor.code).to_contain_text("theirs")
    panel.check_quality()
    editor.page.get_by_role("button", name="Open that one").click()
    expect(editor.code).to_contain_text("mine")
    editor.page.get_by_role("button", name="Discard the draft").click()
    expect(editor.code).to_contain_text("theirs")


@pytest.mark.parametrize("noticed_by", ["save", "run"])
def test_a_tool_that_is_deleted_meanwhile_is_saved_as_new(host, panel, noticed_by):
    tool = store(host, FIRST)
    editor = open_editor(panel, tool)
    editor.write(MINE)
    host.tools.delete(tool.id)
    panel.expect_refusal(404)
    getattr(editor, noticed_by)()
    if noticed_by == "run":
        expect(editor.part("output")).to_contain_text("mine")
        editor.page.get_by_role("button", name="Save it as new").click()
    else:
        expect(editor.page.locator("#deleted")).to_be_visible()
        editor.page.reload()
        Editor(editor.page).save()
    expect(editor.page.get_by_role("link", name="Versions")).to_contain_text("1")
    assert host.tools.get("probe").spec.script == MINE


def test_a_persona_that_is_deleted_meanwhile_is_saved_as_new(host, panel):
    persona = store_persona(host)
    page = panel.open(f"/admin/personas/{persona.id}")
    page.locator("#system_prompt").fill("Mine.")
    host.personas.store.delete(persona.id)
    panel.expect_refusal(404)
    save(page)
    page.get_by_role("button", name="Save it as new").click()
    expect(page.get_by_role("link", name="Versions")).to_be_visible()
    (saved,) = host.personas.store.list().items
    assert host.personas.store.get(saved.id).spec.system_prompt == "Mine."


def test_the_draft_of_a_tool_that_was_deleted_is_reached_from_its_old_address(host, panel):
    tool = store(host, FIRST)
    open_editor(panel, tool).write(MINE)
    host.tools.delete(tool.id)
    panel.expect_refusal(404)
    panel.page.reload()
    panel.page.get_by_role("link", name="Open my unsaved draft").click()
    Editor(panel.page).save()
    assert host.tools.get("probe").spec.script == MINE
