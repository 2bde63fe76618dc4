from tests.support.api import ECHO, ok, refusal
from tests.support.embeddings import embeddings, use_endpoint
from tests.support.personas import store_persona
from tests.support.scripts import store
from toolhost.documents.owners import Owner

PATH = "/tools/probe/documents/Our returns.md"


def test_a_document_is_added_indexed_searched_and_deleted(host, admin, web_server):
    tool = store(host, ECHO)
    web_server.on("/embeddings", embeddings)
    ok(admin.put("/embedding-model", json={"name": "words", "base_url": web_server.url}))
    assert ok(admin.get("/embedding-model"))["name"] == "words"
    assert ok(admin.put(PATH, content="Refunds take five days."), 202)["state"] == "indexing"
    host.services.index.wait(tool.id, "Our returns.md")
    assert ok(admin.get("/tools/probe/documents"))["items"] == [ok(admin.get(PATH))]
    (hit,) = ok(admin.get("/tools/probe/index?query=refunds"))["items"]
    assert hit["fragment"] == "Refunds take five days."
    named = f"/tools/probe/index?query=refunds&filename={hit['filename']}"
    assert ok(admin.get(named))["items"] == [hit]
    assert (
        ok(admin.get(f"{named}&filename=other.md"), 404)["error"]["message"]
        == "The tool has no document named other.md."
    )

    spec = tool.spec.model_dump(mode="json") | {"rag_chunk_tokens": 50}
    ok(admin.put("/tools/probe", json={"spec": spec}))
    assert ok(admin.get(PATH))["state"] == "indexing"
    ok(admin.delete(PATH), 204)
    assert refusal(admin.get(PATH)) == (404, "not_found")


def test_a_file_that_cannot_be_read_is_refused(host, admin):
    store(host, ECHO)
    assert refusal(admin.put("/tools/probe/documents/a.pdf", content=b"not a PDF")) == (422, "invalid")


def test_failed_indexing_can_be_tried_again(host, admin, web_server):
    tool = store(host, ECHO)
    use_endpoint(host.services.index, web_server)
    ok(admin.put(PATH, content="Refunds take five days."), 202)
    web_server.routes.clear()
    assert host.services.index.wait(tool.id, "Our returns.md").state == "failed"
    ok(admin.post("/tools/probe/index/retry"), 204)
    assert ok(admin.get(PATH))["state"] == "indexing"


def test_a_persona_has_documents_too(host, admin, api, web_server):
    use_endpoint(host.services.index, web_server)
    persona, path = store_persona(host, "Sales/EU"), "/personas/Sales/EU/documents/terms.md"
    ok(admin.put(path, content="Refunds take five days."), 202)
    host.services.index.wait(Owner("persona", persona.id), "terms.md")
    assert ok(admin.get("/personas/Sales/EU/documents"))["items"] == [ok(admin.get(path))]
    assert ok(admin.get("/personas/Sales/EU/index?query=refunds"))["items"][0]["filename"] == "terms.md"
    ok(admin.get("/personas/Sales/EU/index?query=refunds&filename=other.md"), 404)
    assert refusal(api.get(path)) == (403, "permission")
    ok(admin.delete(path), 204)
    assert (refusal(admin.get(path)), ok(admin.get("/personas/Sales/EU"))["id"]) == (
        (404, "not_found"),
        persona.id,
    )
