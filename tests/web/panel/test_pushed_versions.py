import json

from playwright.sync_api import expect

from tests.support.exports import file_for
from tests.support.projects import DOUBLE, command, commit, tool, write


def test_a_version_shows_its_commit_and_an_import_what_it_would_break(panel, host, tmp_path):
    revision = commit(folder := write(tmp_path / "project", tool()))
    command("push", folder, "--yes")
    stored = host.tools.get("double")
    page = panel.open(f"/admin/tools/{stored.id}/versions")
    expect(page.get_by_role("navigation", name="Versions")).to_contain_text(f"Commit {revision[:10]}")

    broken = file_for(stored.spec.changed(script=DOUBLE.replace("2", "3")))
    page = panel.open("/admin/tools/import")
    file = {"name": "double.json", "mimeType": "application/json", "buffer": json.dumps(broken).encode()}
    page.locator("#files").set_input_files(file)
    expect(page.locator("[data-broken-test]")).to_contain_text("four")
    panel.expect_refusal(409)
    page.get_by_role("button", name="Import and replace").click()
    expect(page.get_by_role("alert").filter(has_text="breaks 1 tool: double (four)")).to_be_visible()
    assert host.tools.get("double").version == 1
    page.get_by_label("Allow failing tests").check()
    page.get_by_role("button", name="Import and replace").click()
    expect(page.locator("#report")).to_contain_text("The import is done")
    assert host.tools.get("double").version == 2
