from playwright.sync_api import expect

from tests.support.model_servers import OpenAIServer
from tests.support.scripts import store
from tests.support.web_server import Reply
from tests.web.panel.persona_page import model, store_persona

__all__ = ["model"]

VALUE = "sk-live-0123456789"


def test_a_secret_is_stored_bound_and_then_seen_only_masked(panel, host):
    script = "function invoke() { return `key ${secrets.get('shop_key')}`; }"
    store(host, script, "shop", secret_contracts=[{"alias": "shop_key"}])
    page = panel.open("/admin/secrets")
    page.get_by_role("link", name="New secret").click()
    page.get_by_label("Secret name").fill("Shop / live")
    page.get_by_label("Value").fill(f"{VALUE}\n")
    page.get_by_label("Hosts").fill("api.shop.example, *.cdn.example")
    page.get_by_role("button", name="Store the secret").click()
    expect(page.get_by_text("Stored Shop / live.")).to_be_visible()
    page.get_by_label("Bind it to a tool").fill("shop")
    page.get_by_role("button", name="Bind", exact=True).click()
    expect(page.get_by_role("button", name="Unbind")).to_be_visible()
    assert VALUE not in page.content()

    vault = host.services.vault
    assert vault.value("Shop / live") == VALUE
    assert set(vault.get("Shop / live").hosts) == {"api.shop.example", "*.cdn.example"}
    panel.open(f"/admin/runs/{host.run('shop').id}")
    expect(page.locator("[data-part=output]")).to_contain_text("key ")
    assert VALUE not in page.content()
    expect(panel.open("/admin/secrets").get_by_role("row", name="Shop / live")).to_contain_text("tool shop")


def test_a_secret_keeps_its_value_unless_its_own_form_gives_another(client, host):
    vault = host.services.vault
    vault.set("key", VALUE)
    assert (
        client.post("/admin/secrets/new", {"name": "key", "value": "other", "hosts": ""}).status_code == 409
    )
    client.post("/admin/secrets/edit?name=key", {"value": "", "hosts": "a.example"})
    assert (vault.value("key"), vault.get("key").hosts) == (VALUE, ("a.example",))
    client.post("/admin/secrets/edit?name=key", {"value": "two\r\nlines\r\n", "hosts": ""})
    assert vault.value("key") == "two\nlines"


def test_a_secret_is_deleted_only_once_it_is_unbound(client, host):
    tool = store(host, "function invoke() {}", secret_contracts=[{"alias": "token"}])
    host.services.vault.set("key", VALUE)
    host.services.vault.bind(tool.id, "token", "key")
    assert "tool probe" in client.post("/admin/secrets/delete?name=key").json["error"]["message"]
    client.post(f"/admin/secrets/unbind/{tool.id}?name=key", {"alias": "token"})
    client.post("/admin/secrets/delete?name=key")
    assert host.services.vault.list().items == []


def test_a_model_is_tested_with_a_new_secret_before_it_is_added(panel, host):
    with OpenAIServer() as server:
        page = panel.open("/admin/models/new")
        page.get_by_label("Name", exact=True).fill("local")
        page.get_by_label("Model id").fill("llama")
        page.get_by_label("Base URL").fill(server.base_url)
        page.get_by_role("button", name="New secret").click()
        page.get_by_label("Secret name").fill("Llama key")
        page.get_by_label("Value").fill(VALUE)
        page.get_by_role("button", name="Add the secret").click()
        expect(page.get_by_label("API key")).to_have_value("Llama key")

        server.will(Reply({"error": {"message": "No such model"}}, 404))
        server.will_pass_the_test()
        for outcome in ("No such model", "local called a tool"):
            page.get_by_role("button", name="Test the connection").click()
            expect(page.locator("#tested")).to_contain_text(outcome)
        assert host.services.models.list() == []

    page.get_by_role("button", name="Add the model").click()
    expect(page.get_by_role("row", name="local")).to_contain_text("Default")
    assert host.services.models.get().secret == "Llama key"


def test_a_model_is_changed_made_the_default_and_deleted_unless_it_is_used(client, host, model):
    models = host.services.models
    fields = {"name": "second", "provider": "openai", "model_id": "b", "base_url": model.base_url}
    client.post("/admin/models/new", fields | {"context_window": ""})
    client.post("/admin/models/edit", fields | {"context_window": "4000"})
    client.post("/admin/models/default?name=second")
    assert (models.get().name, models.get().context_window) == ("second", 4000)

    store_persona(host, model="second")
    assert "Support" in client.post("/admin/models/delete?name=second").json["error"]["message"]
    client.post("/admin/models/delete?name=scripted")
    assert [each.name for each in models.list()] == ["second"]


def test_an_embedding_model_is_stored_only_if_it_answers(client, host, web_server):
    fields, index = {"name": "tiny", "base_url": f"{web_server.url}/v1"}, host.services.index
    web_server.on("/v1/embeddings", lambda _request: Reply({"error": {"message": "Unknown model"}}, 400))
    assert "error" in client.post("/admin/models/embeddings", fields).json
    assert index.embedding_model().name != "tiny"

    web_server.on("/v1/embeddings", lambda _request: {"data": [{"index": 0, "embedding": [0.6, 0.8]}]})
    client.post("/admin/models/embeddings", fields)
    assert "<code>tiny</code>" in client.get("/admin/models").text
