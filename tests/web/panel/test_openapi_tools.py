from playwright.sync_api import expect

from tests.support.openapi_files import PETS_YAML, file_of


def choose(page, text):
    page.locator("#file").set_input_files(
        {"name": "api.yaml", "mimeType": "text/yaml", "buffer": text.encode()}
    )


def test_an_admin_picks_operations_and_gets_tools(panel, host):
    page = panel.open("/admin/tools/openapi")
    panel.expect_refusal(422)
    choose(page, "swagger: '2.0'")
    expect(page.get_by_text("The file is Swagger 2")).to_be_visible()
    choose(page, PETS_YAML.replace("https://{region}.example.com", ""))
    expect(page.get_by_label("Base URL")).to_have_value("")
    choose(page, PETS_YAML)
    expect(page.get_by_label("Base URL")).to_have_value("https://eu.example.com/v1")
    expect(page.get_by_role("checkbox", name="put_photos")).to_be_disabled()
    panel.check_quality()

    page.get_by_role("button", name="Create the tools").click()
    expect(page.get_by_text("Pick at least one operation.")).to_be_visible()
    page.get_by_label("Filter the operations").fill("remove")
    page.get_by_role("button", name="Pick all shown").click()
    expect(page.get_by_text("1 picked")).to_be_visible()
    page.get_by_label("Filter the operations").fill("")
    page.get_by_role("checkbox", name="get_pet").check()
    page.get_by_role("button", name="New secret").click()
    page.get_by_label("Secret name").fill("shop")
    page.get_by_label("Value").fill("s3cret-key")
    page.get_by_role("button", name="Add the secret").click()
    expect(page.get_by_label("Secret for shop_key")).to_have_value("shop")
    page.get_by_label("Tags").fill("Shop, pets")
    page.get_by_role("button", name="Create the tools").click()

    expect(page.get_by_text("Created 2 tools.")).to_be_visible()
    tool = host.tools.get("delete_pet")
    assert tool.spec.tags == ("pets", "shop")
    assert tool.spec.requires_approval and host.services.vault.bindings(tool.id) == {"shop_key": "shop"}


def test_an_admin_adds_authentication_and_opens_a_private_address(panel, host):
    host.services.vault.set("crm", "s3cret-key")
    page = panel.open("/admin/tools/openapi")
    choose(page, file_of({}, "get").decode())
    page.get_by_role("checkbox", name="act").check()
    page.get_by_label("Base URL").fill("http://crm.internal:8080")
    page.get_by_label("The API is on a private network").check()
    expect(page.get_by_label("Secret to send")).to_be_hidden()
    page.get_by_label("Add authentication").select_option("Key in a header")
    page.get_by_label("Header or parameter").fill("X-Key")
    page.get_by_label("Secret to send").select_option("crm")
    panel.check_quality()
    page.get_by_role("button", name="Create the tools").click()

    expect(page.get_by_text("Created act.")).to_be_visible()
    tool = host.tools.get("act")
    assert (tool.spec.private_hosts, host.tools.bindings(tool.id)) == (
        ("crm.internal:8080",),
        {"auth": "crm"},
    )
    assert '"X-Key": secrets.get("auth")' in tool.spec.script
