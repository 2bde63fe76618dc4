from playwright.sync_api import expect

from tests.support.personas import store_body, store_persona


def test_a_list_of_names_suggests_those_that_match(panel, host):
    store_body(host, "digest", "return 1")
    store_body(host, "other", "return 1")
    page = panel.open("/admin/keys/new")
    page.locator("[list=tools-options]").fill("dig")
    expect(page.locator("#tools-options option")).to_have_count(1)
    expect(page.locator("#tools-options option")).to_have_attribute("value", "digest")


def test_the_chat_beside_a_persona_suggests_the_forums_users(panel, host):
    host.services.forums.setup.add_user("grace", name="Grace")
    page = panel.open(f"/admin/personas/{store_persona(host).id}")
    page.locator("[list=usernames]").focus()
    expect(page.locator("#usernames option[value=grace]")).to_have_text("Grace")
