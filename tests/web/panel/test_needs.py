"""What a tool or a persona still needs is said wherever it is shown."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.automations import automate
from tests.support.exports import entry_of, file_of, tool_file
from tests.support.personas import store_persona
from tests.support.scripts import cli, store
from tests.web.panel.editor_page import Editor, open_editor
from toolhost.accounts.caller import PYTHON
from toolhost.admin.imports import import_exports

SCRIPT = """function invoke() {
  discourse.createStagedUser({});
  return [secrets.get("key"), index.search("x"), discourse.getCustomField("topic", 1, "solved")];
}"""
NEEDY = {"script": SCRIPT, "secret_contracts": [{"alias": "key"}]}


def test_a_tool_whose_secret_is_unbound_is_flagged_wherever_it_is_listed(host, panel):
    automate(host, "return secrets.get('key')", tool={"secret_contracts": [{"alias": "key"}]})
    tool, vault = host.tools.get("probe"), host.services.vault
    persona = store_persona(host, tools=[{"name": "probe", "builtin": False}])
    vault.set("token", "a-long-secret-value")
    vault.bind(tool.id, "key", "token")
    expect(panel.open("/admin/tools").get_by_role("row", name="probe")).to_contain_text("Enabled")

    vault.unbind(tool.id, "key")
    for path in ("tools", "personas", "automations"):
        row = panel.open(f"/admin/{path}").get_by_role("row", name="probe")
        expect(row).to_contain_text("needs a secret", ignore_case=True)
    page = panel.open(f"/admin/personas/{persona.id}")
    expect(page.locator("#needs")).to_contain_text("No secret is bound to key of the tool probe")
    expect(page.locator("#tools")).to_contain_text("Needs a secret")
    assert "needs a secret for key" in cli("list").stdout

    editor = open_editor(panel, tool)
    expect(page.locator("#needs")).to_contain_text("No secret is bound to key")
    editor.tab("Access").get_by_label("Bound secret").select_option("token")
    editor.save()
    expect(page.locator("#needs")).to_be_hidden()


def test_a_restored_version_that_needs_a_secret_is_flagged(host, panel):
    tool = store(host, **NEEDY)
    host.tools.update("probe", lambda spec: spec.changed(secret_contracts=[]), author="ada")
    page = panel.open(f"/admin/tools/{tool.id}/versions?number=1")
    page.get_by_role("button", name="Restore version 1").click()
    page.get_by_role("dialog").get_by_role("button", name="Restore version 1").click()
    expect(page.locator("#needs")).to_contain_text("No secret is bound to key")


def test_an_import_is_done_once_and_its_checklist_stays_with_the_tool(host, panel):
    page, posts = panel.open("/admin/tools/import"), []
    page.on("request", lambda request: request.method == "POST" and posts.append(request.url))
    file = json.dumps({"ai_tool": entry_of(**NEEDY)}).encode()
    page.locator("#files").set_input_files({"name": "a.json", "mimeType": "application/json", "buffer": file})
    page.get_by_role("button", name="Import", exact=True).dblclick()
    expect(page.locator("#report .badge")).to_have_text("Created")
    page.get_by_role("link", name="Open").click()
    editor, todo = Editor(page), page.locator(".todo li")
    assert sum(url.endswith("/tools/import") for url in posts) == 2
    expect(todo).to_contain_text(["Upload the documents", "forum_admin grant", "custom fields (solved)"])
    panel.check_quality()

    editor.tab("Access").get_by_label("Forum admin").check()
    editor.save()
    expect(todo).to_have_count(2)
    upload = {"name": "notes.txt", "mimeType": "text/plain", "buffer": b"Notes."}
    editor.tab("Documents").get_by_label("Drop files here").set_input_files(upload)
    expect(todo).to_have_count(1)
    expect(panel.open("/admin/tools").get_by_role("row", name="echo")).to_contain_text("1 to do")

    page.go_back()
    todo.get_by_role("button", name="Done").click()
    expect(todo).to_have_count(0)
    assert host.services.audit_log.list().items[0].action == "tool.tick_off"


@pytest.mark.slow
def test_a_persona_keeps_its_checklist_and_a_preview_keeps_none(host, client):
    persona = file_of({"agent": {"name": "Helper", "system_prompt": "Help.", "tools": ["Dall-E"]}})
    import_exports(host, PYTHON, [persona, tool_file(**NEEDY)], preview=True)
    assert host.todo.all() == []

    (imported,) = import_exports(host, PYTHON, [persona]).items
    assert "Dall-E was left out" in client.get(f"/admin/personas/{imported.id}").text
    dropped = next(item for item in json.loads(cli("todo", "--json").stdout) if "Dall-E" in item["message"])
    assert cli("todo", "--done", dropped["id"]).returncode == 0
    import_exports(host, PYTHON, [persona])
    assert "Dall-E" not in client.get(f"/admin/personas/{imported.id}").text
    host.personas.store.delete(imported.id)
    assert host.todo.all() == []
