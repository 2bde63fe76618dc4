import pytest

from tests.support.embeddings import attach
from tests.support.scripts import store
from toolhost import Toolhost
from toolhost.documents.ranking import COMMON_ABOVE

MANUAL = """Wash your car with warm water.

Ask for a refund within thirty days.

Feed the cat twice daily.

The spare valve is XK-4471-A.

The spare valve is XK-4471-B.

Order ZQ/88.12 for gaskets.
"""


def fragments(index, tool, query, **options):
    return [hit.fragment for hit in index.search(tool, query, **options)]


def test_a_paraphrase_and_an_exact_part_number_each_come_first(index, tool):
    attach(index, tool, "manual.txt", MANUAL)
    assert (
        fragments(index, tool, "How do I get a reimbursement?")[0] == "Ask for a refund within thirty days."
    )
    for part in ("XK-4471-A", "XK-4471-B", "ZQ/88.12"):
        assert part in fragments(index, tool, part.lower())[0]
        assert part in fragments(index, tool, f"Can I wash a car with {part}?")[0]


def test_a_word_is_found_in_its_other_forms(index, tool):
    attach(index, tool, "manual.txt", MANUAL)
    assert "Order ZQ/88.12 for gaskets." in fragments(index, tool, "gasket", limit=2)


@pytest.mark.parametrize(
    "query",
    ['"', "cat AND (", "NEAR(a b) OR *", "tool_id:1", "'; --", "a & !b | c:*", "\0\ud800", "_", "x-" * 9000],
    ids=range(9),
)
def test_a_query_is_never_syntax(index, tool, query):
    document = attach(index, tool, "manual.txt", MANUAL)
    assert len(index.search(tool, query)) == document.total


def test_filenames_narrow_a_search_before_it_is_cut(index, tool):
    document = attach(index, tool, "cats.txt", "Feed the cat twice daily, with care and love.\n\n" * 600)
    attach(index, tool, "other.txt", "[[metadata page 3]]Nothing of interest.")
    [hit] = index.search(tool, "cat", filenames=["other.txt", "none.txt"], limit=1)
    assert (hit.fragment, hit.metadata, hit.filename) == ("Nothing of interest.", "page 3", "other.txt")
    assert index.search(tool, "cat", filenames=["OTHER.txt"]) == []
    assert len(index.search(tool, "cat", limit=10**9)) == 200 < document.total


def test_a_search_sees_only_its_own_tool(host, index, tool):
    other = store(host, "function invoke() {}", "other").id
    attach(index, tool, "a.txt", "The first.")
    attach(index, other, "a.txt", "Launch code XK-4471.")
    attach(index, tool, "b.txt", "The second.")
    assert sorted(fragments(index, tool, "launch code XK-4471")) == ["The first.", "The second."]
    assert index.get_file(tool, "a.txt") == "The first."
    assert index.get_file(other, "b.txt") is None


def test_a_search_notices_what_another_node_has_changed(index, tool):
    attach(index, tool, "a.txt", "An old cat.")
    assert fragments(index, tool, "kitten") == ["An old cat."]
    with Toolhost() as node:
        attach(node.services.index, tool, "a.txt", "A new cat.")
        assert fragments(index, tool, "kitten") == ["A new cat."]
        node.services.index.delete(tool, "a.txt")
        assert fragments(index, tool, "kitten") == []


def test_a_term_that_was_common_counts_again_where_it_is_rare(index, tool):
    attach(index, tool, "stock.txt", "[[metadata n]]A box of 4471." * (COMMON_ABOVE + 1))
    attach(index, tool, "manual.txt", "[[metadata n]]A valve.[[metadata n]]Seal 4471 is red.")
    for _ in range(2):
        assert fragments(index, tool, "valve 4471")[0] == "A valve."
    assert fragments(index, tool, "valve 4471", filenames=["manual.txt"])[0] == "Seal 4471 is red."
    index.delete(tool, "stock.txt")
    assert fragments(index, tool, "valve 4471")[0] == "Seal 4471 is red."


def test_a_large_tool_is_searched_in_blocks_or_by_graph_with_the_same_result(index, tool, monkeypatch):
    monkeypatch.setattr("toolhost.documents.sqlite_finder.BLOCK_FRAGMENTS", 50)
    monkeypatch.setattr("toolhost.documents.sqlite_finder.CACHE_BYTES", 100_000)
    monkeypatch.setattr("toolhost.documents.postgresql_finder.EXACT_UP_TO", 50)
    words = [a + b + "x" for a in "abcdefghijkl" for b in "abcdefghij"]
    attach(
        index,
        tool,
        "a.txt",
        "".join(f"[[metadata n]]note {word}" for word in words) + "[[metadata n]]note car",
    )
    attach(index, tool, "b.txt", "note cat")
    assert fragments(index, tool, "note automobile")[0] == "note car"
    assert fragments(index, tool, "note kitten")[0] == "note cat"
