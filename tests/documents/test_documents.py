import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import func, select, text

from tests.support.embeddings import attach, embeddings
from tests.support.waiting import wait_until
from tests.support.web_server import Reply
from toolhost.db.documents import FragmentRow
from toolhost.errors import InvalidError, LimitError, NotFoundError

LONG = "".join(f"[[metadata {number}]]Note {number}." for number in range(100))
SERVER = """
import time
from toolhost import Toolhost

services = Toolhost().services
services.jobs.start(services.index.handler)
time.sleep(170)
"""


def stored_fragments(host):
    with host.services.database.read() as session:
        count = session.scalar(select(func.count(FragmentRow.id)))
        assert session.scalar(text("SELECT count(*) FROM fragments_search")) == count
        return count


def test_a_file_replaces_its_namesake_only_once_it_is_ready(host, index, tool):
    attach(index, tool, "a.txt", "The old text.")
    index.add(tool, "a.txt", b"Never indexed.")
    index.add(tool, "a.txt", b"The new text.")
    [listed] = index.list(tool).items
    assert (listed.state, listed.searchable) == ("indexing", True)
    assert [hit.fragment for hit in index.search(tool, "text")] == [index.get_file(tool, "a.txt")]
    assert index.get_file(tool, "a.txt") == "The old text."

    assert index.wait(tool, "a.txt").state == "ready"
    assert [hit.fragment for hit in index.search(tool, "text")] == ["The new text."]
    assert stored_fragments(host) == 1


@pytest.mark.parametrize(
    ("filename", "data", "reason"),
    [
        ("a.txt", b" \n[[metadata x]]", "a.txt has no text"),
        ("a.html", b"<script>1</script>", "a.html has no text"),
        ("a.txt", b"[[metadata " + b"x" * 3000 + b"]]", "closing ]] missing"),
        ("../a.txt", b"x", "no slash"),
    ],
    ids=range(4),
)
def test_a_refused_file_changes_nothing(index, tool, filename, data, reason):
    before = attach(index, tool, "a.txt", "Kept.")
    with pytest.raises((InvalidError, LimitError), match=reason):
        index.add(tool, filename, data)
    assert index.list(tool).items == [before]


def test_documents_are_paged_and_go_when_they_or_their_tool_are_deleted(host, index, tool):
    for name in ("c.txt", "a.txt", "b.txt"):
        attach(index, tool, name, "Text.")
    first = index.list(tool, limit=2)
    assert [each.filename for each in first.items + index.list(tool, after=first.next).items] == [
        "a.txt",
        "b.txt",
        "c.txt",
    ]
    index.delete(tool, "b.txt")
    assert stored_fragments(host) == 2
    with pytest.raises(NotFoundError, match=r"no document named b\.txt"):
        index.delete(tool, "b.txt")
    host.tools.delete(tool)
    assert stored_fragments(host) == 0
    with pytest.raises(NotFoundError):
        index.add(tool, "a.txt", b"Text.")


def test_a_long_file_is_cut_at_500000_characters(index, tool):
    index.add(tool, "a.txt", b"x" * 500_001)
    assert index.get_file(tool, "a.txt") == "x" * 499_988 + "\n[truncated]"


def test_a_failure_is_shown_and_logged_and_a_retry_goes_on_from_there(host, index, tool, web_server):
    web_server.on(
        "/words/embeddings",
        lambda r: Reply("No credit", 402) if "Note 40." in r.json["input"] else embeddings(r),
    )
    failed = attach(index, tool, "a.txt", LONG)
    assert (failed.state, failed.indexed, failed.total, failed.searchable) == ("failed", 32, 100, False)
    assert "HTTP 402: No credit" in failed.error
    assert [(each.subject, each.message) for each in host.services.error_log.list().items] == [
        ("probe: a.txt", failed.error)
    ]
    assert index.search(tool, "note") == []

    web_server.on("/words/embeddings", embeddings)
    index.retry(tool)
    progress = []
    assert index.wait(tool, "a.txt", lambda now: progress.append(now.indexed)).state == "ready"
    assert progress == [32, 64, 96, 100]


def test_two_that_index_one_document_at_once_store_it_once(host, index, tool):
    index.add(tool, "a.txt", LONG.encode())
    with ThreadPoolExecutor() as threads:
        assert [each.state for each in threads.map(index.wait, [tool] * 3, ["a.txt"] * 3)] == ["ready"] * 3
    assert stored_fragments(host) == 100


def test_a_document_deleted_while_it_is_indexed_leaves_nothing(host, index, tool):
    index.add(tool, "a.txt", LONG.encode())
    with pytest.raises(NotFoundError):
        index.wait(tool, "a.txt", lambda now: now.indexed and index.delete(tool, "a.txt"))
    assert stored_fragments(host) == 0


@pytest.mark.slow
def test_indexing_resumes_after_its_server_is_killed(host, index, tool, web_server):
    def kill_at_the_second_batch(request):
        if "Note 40." in request.json["input"]:
            server.kill()
            server.wait()
        return embeddings(request)

    web_server.on("/words/embeddings", kill_at_the_second_batch)
    index.add(tool, "a.txt", LONG.encode())
    with subprocess.Popen([sys.executable, "-c", SERVER]) as server:
        try:
            wait_until(server.poll, 100)
        finally:
            server.kill()
    assert index.get(tool, "a.txt").indexed == 32

    host.services.jobs.start(index.handler)
    assert index.wait(tool, "a.txt").state == "ready"
    assert stored_fragments(host) == 100
    assert sum("Note 0." in request.json["input"] for request in web_server.requests) == 1
