import json

from playwright.sync_api import expect

from tests.support.scripts import store
from tests.web.panel.persona_page import model, save, store_persona
from toolhost.personas.spec import Persona

__all__ = ["model"]


def test_every_field_of_the_editor_is_saved_and_shown_again(panel, host, model):
    store(host, "function invoke() {}", "lookup")
    page = panel.open("/admin/personas/new")
    page.get_by_label("Name", exact=True).fill("Triage")
    page.get_by_label("Description").fill("Sorts topics")
    page.get_by_label("System prompt").fill("Help ")
    page.get_by_role("button", name="{username}").click()
    page.get_by_role("button", name="Add an example").click()
    page.get_by_label("The user says").fill("Hi")
    page.get_by_label("The persona answers").fill("Hello")

    page.get_by_role("tab", name="Tools").click()
    page.get_by_role("button", name="Attach Search").click()
    page.get_by_label("Always add to the query").fill("#support")
    page.get_by_label("Search tools").fill("look")
    expect(page.locator("#offers li")).to_have_count(1)
    page.get_by_role("button", name="Attach lookup").click()
    page.get_by_label("Force lookup").check()
    page.get_by_label("Messages that force tools").fill("2")
    page.get_by_label("Most rounds").fill("5")
    page.get_by_label("Tags", exact=True).fill("shop\ngithub")
    page.get_by_label("Tool mode").select_option("code")

    page.get_by_role("tab", name="Model").click()
    page.get_by_role("combobox", name="Model").select_option("scripted")
    page.get_by_label("Thinking effort").select_option("low")
    page.get_by_label("Temperature").fill("0")
    page.get_by_label("Thinking message").fill("Sorting...")
    page.get_by_role("button", name="Add a key").click()
    page.get_by_label("Key", exact=True).fill("tags")
    page.get_by_label("Type", exact=True).select_option("list of strings")
    panel.check_quality()

    page.get_by_role("tab", name="Access").click()
    page.get_by_label("Answer private messages").check()
    page.get_by_role("button", name="Remove staff").click()
    page.get_by_label("Groups that may talk to it").fill("team")
    panel.check_quality()
    save(page)

    expect(page.get_by_role("heading", level=1)).to_have_text("Triage")
    assert (
        host.personas.store.get("Triage").spec.model_dump()
        == Persona(
            name="Triage",
            description="Sorts topics",
            system_prompt="Help {username}",
            examples=[("Hi", "Hello")],
            tools=[
                {"name": "Search", "options": {"base_query": "#support"}},
                {"name": "lookup", "forced": True},
            ],
            forced_tool_count=2,
            max_rounds=5,
            tool_tags=["github", "shop"],
            tool_mode="code",
            model="scripted",
            thinking_effort="low",
            temperature=0,
            thinking_message="Sorting...",
            response_format=[{"key": "tags", "type": "array", "array_type": "string"}],
            allowed_groups=["team"],
            allow_personal_messages=True,
        ).model_dump()
    )
    page.reload()
    expect(page.get_by_label("Temperature")).to_have_value("0")
    expect(page.get_by_label("Force lookup")).to_be_checked()
    expect(page.locator("#unsaved")).to_be_hidden()
    page.get_by_role("tab", name="Use it").click()
    expect(page.locator("#use")).to_contain_text("toolhost chat -m Hello -- Triage")


def test_a_refused_save_and_a_reload_lose_nothing(panel, host):
    store_persona(host, "Taken")
    page = panel.open("/admin/personas/new")
    panel.expect_refusal(409)
    page.get_by_label("Name", exact=True).fill("Taken")
    page.get_by_label("System prompt").fill("An hour of work")
    save(page)
    expect(page.locator("#save-error")).to_contain_text("already exists")
    page.reload()
    expect(page.locator("#restored")).to_be_visible()
    expect(page.get_by_label("System prompt")).to_have_value("An hour of work")


def test_two_admins_do_not_overwrite_each_other_unseen_and_a_version_is_restored(panel, host):
    personas, persona = host.personas.store, store_persona(host)
    page = panel.open(f"/admin/personas/{persona.id}")
    panel.expect_refusal(409)
    personas.update(persona.id, lambda spec: spec.changed(system_prompt="Theirs"), author="bob")
    page.get_by_label("System prompt").fill("Mine")
    save(page)
    conflict = page.get_by_role("dialog")
    expect(conflict).to_contain_text("bob saved version 2")
    expect(conflict.locator(".editor.original")).to_contain_text("Theirs")
    assert personas.get(persona.id).spec.system_prompt == "Theirs"

    conflict.get_by_role("button", name="Save mine as the newest").click()
    page.get_by_role("link", name="Versions 3").click()
    page.get_by_role("link", name="Version 2").click()
    page.get_by_role("button", name="Restore version 2").click()
    page.get_by_role("dialog").get_by_role("button", name="Restore version 2").click()
    expect(page.get_by_label("System prompt", exact=True)).to_have_value("Theirs")
    assert personas.get(persona.id).version == 4


def test_an_exported_persona_is_imported_with_a_checklist(panel, host):
    store(host, "function invoke() {}", "lookup", secret_contracts=[{"alias": "shop_key"}])
    page = panel.open(f"/admin/personas/{store_persona(host, tools=['lookup']).id}")
    page.get_by_role("button", name="More actions").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Export").click()
    exported = download.value.path().read_bytes()
    assert json.loads(exported)["agent"]["name"] == "Support"
    page.get_by_role("button", name="Delete").click()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page.get_by_text("There are no personas yet")).to_be_visible()

    page.get_by_role("link", name="Import").click()
    file = {"name": download.value.suggested_filename, "mimeType": "application/json", "buffer": exported}
    page.locator("[type=file]").set_input_files(file)
    expect(page.locator("#report")).to_contain_text("shop_key")
    expect(page.locator("#report")).to_contain_text("staff only")
    page.get_by_role("button", name="Import", exact=True).click()
    page.locator("section", has_text="staff only").get_by_role("link", name="Open").click()
    expect(page.get_by_label("System prompt")).to_have_value("Help.")
