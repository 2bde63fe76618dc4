import subprocess
import sys

import pytest

from tests.support.embeddings import attach, embeddings, use_endpoint, use_model
from tests.support.web_server import Reply
from toolhost.errors import ConflictError, ModelError

TEXT = "Wash your car with warm water.\n\nAsk for a refund within thirty days."


def set_chunk_tokens(host, tokens):
    host.tools.update("probe", lambda spec: spec.model_copy(update={"rag_chunk_tokens": tokens}), author="t")


def best(index, tool, query):
    return index.search(tool, query)[0].fragment


def test_new_chunk_settings_keep_the_old_fragments_until_the_new_are_ready(host, index, tool):
    attach(index, tool, "a.txt", TEXT)
    set_chunk_tokens(host, 100)
    assert index.get(tool, "a.txt").state == "indexing"
    assert len(index.search(tool, "car")) == 2
    index.wait(tool, "a.txt")
    assert [hit.fragment for hit in index.search(tool, "car")] == [TEXT]


def test_a_change_that_is_undone_in_time_needs_no_work(host, index, tool):
    before = attach(index, tool, "a.txt", TEXT)
    set_chunk_tokens(host, 100)
    set_chunk_tokens(host, 12)
    assert index.get(tool, "a.txt") == before


def test_documents_of_the_old_and_the_new_model_are_searched_together(index, tool, web_server):
    attach(index, tool, "a.txt", TEXT)
    attach(
        index, tool, "b.txt", "Feed the cat twice daily, with care.\n\nLock the door at night, every night."
    )
    use_endpoint(index, web_server, lambda request: embeddings(request, 100), "short")
    index.wait(tool, "b.txt")
    assert index.get(tool, "a.txt").state == "indexing"
    # The other model's two fragments are equally far, and share its first rank.
    assert any("car" in hit.fragment for hit in index.search(tool, "automobile", limit=3))
    assert any("cat" in hit.fragment for hit in index.search(tool, "kitten", limit=3))

    web_server.on("/words/embeddings", Reply("Gone", 404))
    assert any("refund" in hit.fragment for hit in index.search(tool, "refund", limit=2))
    index.wait(tool, "a.txt")
    assert "car" in best(index, tool, "automobile")


def test_a_key_goes_only_to_the_hosts_of_its_secret(host, index, tool, web_server):
    host.services.vault.set("key", "sk-very-secret", ["127.0.0.1"])
    use_endpoint(index, web_server, name="keyed", secret="key")
    attach(index, tool, "a.txt", TEXT)
    host.services.vault.set("key", None, ["api.example.com"])
    web_server.requests.clear()
    with pytest.raises(ModelError, match=r"may go only to api\.example\.com"):
        index.search(tool, "car")
    with pytest.raises(ModelError, match=r"may go only to api\.example\.com"):
        use_endpoint(index, web_server, name="other", secret="key")
    assert web_server.requests == []


def test_a_key_is_sent_but_never_shown_and_is_free_once_its_vectors_are_gone(host, index, tool, web_server):
    host.services.vault.set("key", "sk-very-secret")
    use_endpoint(index, web_server, name="keyed", secret="key")
    attach(index, tool, "a.txt", TEXT)
    assert web_server.requests[-1].headers["Authorization"] == "Bearer sk-very-secret"
    web_server.on("/keyed/embeddings", Reply("Bad key sk-very-secret", 401))
    with pytest.raises(ModelError, match="HTTP 401: Bad key") as failure:
        index.search(tool, "car")
    assert "very-secret" not in str(failure.value)

    use_endpoint(index, web_server)
    with pytest.raises(ConflictError, match="embedding model keyed"):
        host.services.vault.delete("key")
    index.wait(tool, "a.txt")
    host.services.vault.delete("key")


@pytest.mark.parametrize(
    "reply", ["<html>", {"data": []}, {"data": [{"embedding": [None]}]}, Reply("No", 404)]
)
def test_a_model_that_does_not_work_is_not_chosen(index, web_server, reply):
    with pytest.raises(ModelError, match="The embedding model broken failed"):
        use_endpoint(index, web_server, reply, "broken")
    assert index.embedding_model().name == "words"


def test_a_busy_endpoint_is_asked_again(index, tool, web_server):
    busy = [Reply("Later", 429, {"Retry-After": 0})] * 2
    web_server.on("/words/embeddings", lambda request: busy.pop() if busy else embeddings(request))
    assert attach(index, tool, "a.txt", TEXT).state == "ready"


def test_an_endpoint_whose_vectors_change_length_says_what_to_do(index, tool, web_server):
    attach(index, tool, "a.txt", TEXT)
    web_server.on("/words/embeddings", lambda request: embeddings(request, 100))
    with pytest.raises(ModelError, match="choose it again"):
        index.search(tool, "car")
    use_model(index, index.embedding_model())
    index.wait(tool, "a.txt")
    assert "car" in best(index, tool, "automobile")


@pytest.mark.slow
def test_a_save_loads_nothing_heavy_and_a_search_does_not_load_dbos(index, tool):
    attach(index, tool, "a.txt", TEXT)
    program = f"""
import sys, toolhost
with toolhost.Toolhost() as host:
    host.tools.update('probe', lambda spec: spec.model_copy(update={{'rag_chunk_tokens': 99}}), author='t')
    print(sorted({{"dbos", "numpy", "fastembed", "httpcore"}} & sys.modules.keys()))
    print(len(host.services.index.search({tool}, "car")), "dbos" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n2 False\n"
