import threading

import pytest
from sqlalchemy import func, select

from tests.support.embeddings import embeddings, use_endpoint
from tests.support.scripts import store
from toolhost import Toolhost
from toolhost.db.documents import ToolVectorRow
from toolhost.documents import tool_vectors

TOOLS = {
    "wash": "Washes a car.",
    "feed": "Feeds the cat.",
    "payBack": "Gives a refund.",
    "order": "Orders the valve XK-4471.",
    "tuikuan": "为顾客申请退款。",
}


@pytest.fixture
def tools(host, monkeypatch):
    # So that a busy machine does not end the wait for a tool's vector.
    monkeypatch.setattr(tool_vectors, "WAIT_SECONDS", 60)
    return {name: described(host, name, text) for name, text in TOOLS.items()}


@pytest.fixture
def embedded(host, web_server):
    """The texts that the endpoint has been sent."""
    sent = []

    def answer(request):
        sent.extend(request.json["input"])
        return embeddings(request)

    use_endpoint(host.services.index, web_server, answer)
    sent.clear()
    return sent


def described(host, name, text):
    return store(host, "function invoke() {}", name, description=text, summary=text)


def edit(host, tool, **fields):
    host.tools.save(tool.spec.model_copy(update=fields), author="test", tool_id=tool.id)


def found(host, query, is_allowed=lambda _: True, limit=5):
    tools = host.runner.tool_search.find(host.tools.catalogs.current(), query, is_allowed, limit)
    return [tool.spec.tool_name for tool in tools]


def test_tools_are_found_by_meaning_by_words_and_by_exact_terms(host, tools, embedded):
    queries = ["automobile", "feeding", "pay_back", "Wash my car with XK-4471", "退款"]
    assert [found(host, query)[0] for query in queries] == list(TOOLS)
    assert found(host, "automobile", lambda tool: tool.spec.tool_name == "feed") == ["feed"]
    assert found(host, "wash", lambda _: False) == found(host, " ") == []


@pytest.mark.parametrize(
    "query", ['"', "cat AND (", "NEAR(a b) OR *", "text:1", "\0\ud800", "x-" * 9000], ids=range(6)
)
def test_a_query_is_never_syntax(host, tools, embedded, query):
    assert sorted(found(host, query)) == sorted(TOOLS)


def test_a_long_description_does_not_hide_a_tool_from_its_own_name(host, tools, embedded):
    notes = "Pull requests count too, and media types apply. " * 20
    store(host, "function invoke() {}", "list_issues", summary="List issues", description=notes)
    for kind in ("events", "types", "labels"):
        store(host, "function invoke() {}", kind, summary=kind, description=f"Lists issue {kind}.")
    for number in range(4):
        described(host, f"other_{number}", "Nothing.")
    assert found(host, "list issues")[0] == "list_issues"


def test_a_tool_is_embedded_once_until_its_text_changes(host, tools, embedded):
    found(host, "kitten")
    embedded.clear()
    edit(host, tools["feed"], script="function invoke() { return 1 }")
    with Toolhost() as restarted:
        assert found(restarted, "kitten")[0] == "feed"
    assert embedded == ["kitten"]

    edit(host, tools["order"], description="Buys a cat, a cat and a cat.", summary="Buys a cat")
    assert found(host, "kitten")[0] == "order"
    assert len(embedded) == 4
    with host.services.database.read() as session:
        assert session.scalar(select(func.count()).select_from(ToolVectorRow)) == 2 * len(TOOLS)


def test_an_edit_is_found_by_its_words_while_its_vector_is_awaited(host, tools, web_server, monkeypatch):
    release = threading.Event()

    def answer(request):
        if "Zebra" in request.json["input"][0]:
            release.wait(30)
        return embeddings(request)

    use_endpoint(host.services.index, web_server, answer)
    found(host, "cat")
    monkeypatch.setattr(tool_vectors, "BATCH", 1)
    for name in ("stripes", "more"):
        described(host, name, f"Zebra {name}.")
    try:
        assert found(host, "zebra stripes for a cat")[0] == "stripes"
    finally:
        release.set()


def test_a_model_that_fails_leaves_the_words_and_is_not_asked_again_at_once(
    host, tools, embedded, web_server
):
    found(host, "cat")
    web_server.on("/words/embeddings", lambda _: {})
    before = len(web_server.requests)
    assert [found(host, "cat"), found(host, "kitten"), found(host, "cars")] == [["feed"], [], ["wash"]]
    assert len(web_server.requests) == before + 1
    [entry] = host.services.error_log.list().items
    assert "found by their words" in entry.message

    use_endpoint(host.services.index, web_server, name="another")
    assert found(host, "kitten")[0] == "feed"


def test_without_a_server_no_model_is_downloaded(host, tools, tmp_path, monkeypatch):
    downloads = []
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("toolhost.documents.local_model._downloaded", downloads.append)
    assert (found(host, "cat"), found(host, "kitten"), downloads) == (["feed"], [], [])


def test_a_server_downloads_the_model_while_searches_go_on(host, tools, tmp_path, monkeypatch):
    started, release = threading.Event(), threading.Event()
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(
        "toolhost.documents.local_model._downloaded", lambda _: (started.set(), release.wait(30))
    )
    monkeypatch.setattr(host.services.jobs, "has_worker", lambda: True)
    try:
        assert found(host, "cat") == ["feed"]
        assert started.wait(30)
        assert found(host, "cars") == ["wash"]
    finally:
        release.set()
