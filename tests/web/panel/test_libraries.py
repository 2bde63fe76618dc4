from playwright.sync_api import expect

from tests.support.libraries import PRICE, add, tax, tax_with_a_tested_user
from tests.support.scripts import store
from tests.web.panel.editor_page import LibraryEditor, open_editor


def open_library(panel, library):
    return LibraryEditor(panel.open(f"/admin/libraries/{library.id}"))


def test_a_library_is_written_kept_as_a_draft_saved_and_deleted(host, panel):
    page = panel.open("/admin/libraries")
    page.get_by_role("link", name="New library").click()
    LibraryEditor(page).write(tax(19))
    page.get_by_label("Name", exact=True).fill("tax")
    page.reload()
    expect(page.locator("#restored")).to_be_visible()
    LibraryEditor(page).save()
    expect(page.locator("h1")).to_have_text("lib/tax")
    assert host.modules.libraries.get("tax").spec.script == tax(19)

    panel.open("/admin/libraries")
    panel.check_quality()
    page.get_by_role("link", name="lib/tax").click()
    page.get_by_role("button", name="Delete").click()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page.get_by_text("There are no libraries here")).to_be_visible()


def test_a_save_over_a_newer_version_is_compared_first(host, panel):
    library = add(host, "tax", tax(19))
    editor = open_library(panel, library)
    add(host, "tax", tax(20), library_id=library.id)
    editor.write(tax(7))
    panel.expect_refusal(409)
    editor.save()
    expect(editor.page.locator("#conflict-comparison")).to_contain_text("20")
    editor.page.get_by_role("button", name="Save mine as the newest").click()
    expect(editor.page.get_by_role("link", name="Versions")).to_contain_text("3")


def test_a_save_or_a_restore_that_breaks_a_tool_shows_the_difference_first(host, panel):
    editor = open_library(panel, tax_with_a_tested_user(host))
    page = editor.page
    expect(page.locator("#used-by").get_by_role("link")).to_have_text(["price"])
    editor.write(tax(7))
    panel.expect_refusal(409)
    editor.save()
    expect(page.locator("#breaks .replay-diff pre")).to_have_text(["-119", "+107"])
    panel.check_quality()
    assert host.run("price").output == 119
    page.get_by_role("button", name="Save anyway").click()
    expect(page.locator("#needs")).to_contain_text("Saved as version 2, which breaks price.")
    panel.check_quality()

    host.tests.keep(host.tools.get("price").id, host.run("price"), author="ada", name="Reduced")
    page.get_by_role("link", name="Versions").click()
    expect(page.locator("#comparison .diff")).to_contain_text("19")
    page.get_by_role("link", name="Version 1").click()
    page.get_by_role("button", name="Restore version 1").click()
    page.get_by_role("dialog").get_by_role("button", name="Restore version 1").click()
    expect(page.locator("#comparison .replay-diff pre")).to_have_text(["-107", "+119"])
    page.get_by_role("button", name="Restore anyway").click()
    expect(page.get_by_text("Restored version 1 as version 3.")).to_be_visible()
    assert host.run("price").output == 119


def test_an_error_in_a_library_leads_to_its_line_in_the_version_that_ran(host, panel):
    library = add(host, "tax", "export function gross() {\n\n  throw new Error('no rate')\n}")
    editor = open_editor(panel, store(host, f"{PRICE}\n\n\n"))
    editor.run()
    expect(editor.result.get_by_role("link", name="lib/tax, line 3")).to_be_visible()
    expect(editor.page.locator(".error-line")).to_have_count(0)

    run = host.run("probe")
    add(host, "tax", tax(19), library_id=library.id)
    page = panel.open(f"/admin/runs/{run.id}")
    expect(page.locator(".facts")).to_contain_text("lib/tax 1")
    with page.expect_popup() as opened:
        page.get_by_role("link", name="lib/tax, line 3").click()
    expect(opened.value.locator("#needs")).to_contain_text("This is version 1")
    expect(LibraryEditor(opened.value).code).to_contain_text("no rate")
    expect(opened.value.locator(".active-line-number")).to_have_text("3")
    expect(opened.value.locator("#save")).to_have_count(0)


def test_an_export_that_discourse_cannot_run_says_why_first(host, panel):
    page = open_editor(panel, store(host, "export default () => storage.list()")).page
    page.get_by_role("button", name="More actions").click()
    page.get_by_role("link", name="Export").click()
    expect(page.get_by_text("The script uses storage, which Discourse lacks.")).to_be_visible()
    panel.check_quality()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download for toolhost").click()
    assert download.value.suggested_filename == "probe.tool.json"
