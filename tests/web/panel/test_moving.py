"""From a site's agents to a persona with documents that sorts its posts, in the panel."""

from playwright.sync_api import expect

from tests.support.community import live  # noqa: F401
from tests.support.discourse_stand_in.discourse_ai import add_agent, add_tool
from tests.support.discourse_stand_in.fixtures import stand_in  # noqa: F401
from tests.support.embeddings import use_endpoint
from tests.support.personas import store_persona
from tests.web.panel.persona_page import save
from toolhost.documents.owners import Owner


def test_the_sites_agents_are_previewed_and_imported(host, panel, live, stand_in):  # noqa: F811
    add_agent(stand_in, "Sorter", tools=[add_tool(stand_in, "tag")])
    add_agent(stand_in, "Old")
    page = panel.open("/admin/tools/import")
    page.get_by_role("link", name="From the connected site").click()
    expect(page.get_by_role("heading", name="Old")).to_be_visible()
    page.get_by_label("Leave out").fill("Old")
    page.get_by_role("button", name="Preview again").click()
    expect(page.get_by_role("heading", name="Old")).to_have_count(0)
    assert host.personas.store.all() == []
    panel.check_quality()
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("The import is done")).to_be_visible()
    assert [one.spec.name for one in host.personas.store.all()] == ["Sorter"]


def test_a_persona_gets_documents_an_account_and_an_automation(host, panel, web_server):
    use_endpoint(host.services.index, web_server)
    persona = store_persona(host, "Sorter")
    page = panel.open(f"/admin/personas/{persona.id}")
    page.get_by_role("tab", name="Documents").click()
    file = {"name": "cars.md", "mimeType": "text/plain", "buffer": b"A car needs fuel."}
    page.get_by_label("Drop files here").set_input_files([file])
    expect(page.get_by_role("row", name="cars.md")).to_contain_text("Indexing")
    host.services.index.wait(Owner("persona", persona.id), "cars.md")
    page.get_by_label("Search the documents").fill("automobile")
    page.keyboard.press("Enter")
    expect(page.locator(".hit")).to_contain_text("A car needs fuel.")
    page.get_by_label("With each question").fill("3")
    panel.check_quality()
    page.get_by_role("tab", name="Access").click()
    page.get_by_label("Its own forum account").fill("sorter_bot")
    page.get_by_label("See the images").check()
    save(page)
    spec = host.personas.store.get("Sorter").spec
    assert (spec.rag_conversation_chunks, spec.forum_username, spec.vision_enabled) == (3, "sorter_bot", True)

    panel.open("/admin/automations/new")
    page.get_by_label("Name").fill("Sort")
    page.get_by_label("Action").select_option("persona")
    expect(page.get_by_label("Arguments")).to_be_hidden()
    page.get_by_label("When").select_option("topic_created")
    page.get_by_role("button", name="Create the automation").click()
    expect(page.get_by_role("button", name="Run now")).to_be_visible()
    (automation,) = host.automations.store.list().items
    assert (automation.spec.persona, automation.spec.reply) == ("Sorter", "whisper")
    expect(panel.open("/admin/automations").get_by_text("Persona Sorter")).to_be_visible()
