import pytest

from tests.support.embeddings import attach, use_endpoint
from tests.support.scripts import output_of, spec_of, store
from toolhost.accounts.caller import PYTHON
from toolhost.tools.run import RunOptions
from toolhost.tools.spec import Tool

TEXT = (
    "Wash your car with warm water.\n\nAsk for a refund within thirty days.\n[[metadata parts]]\nPart 4471."
)


@pytest.fixture
def draft(host, web_server):
    """Runs an expression as an unsaved edit of a tool that has a document."""
    use_endpoint(host.services.index, web_server)
    tool_id = store(host, "function invoke() {}", rag_chunk_tokens=10, rag_chunk_overlap_tokens=2).id
    attach(host.services.index, tool_id, "a.txt", TEXT)
    return lambda expression: host.runner.run(
        Tool(spec_of(f"function invoke() {{ return {expression}; }}"), id=tool_id),
        None,
        RunOptions(caller=PYTHON),
    )


def test_search_gives_fragments_with_their_metadata(draft):
    assert draft(
        "[index.search('automobile', {limit: 1}), index.search(4471, {filenames: ['a.txt']})[0]]"
    ).output == [
        [{"fragment": "Wash your car with warm water.", "metadata": None}],
        {"fragment": "Part 4471.", "metadata": "parts"},
    ]


def test_a_blank_query_a_limit_below_one_or_an_unknown_file_finds_nothing(draft):
    calls = "[[' '], [], ['car', {limit: 0}], ['car', {filenames: ['b']}], ['car', {filenames: []}]]"
    assert draft(f"{calls}.map(args => index.search(...args).length)").output == [0, 0, 0, 0, 3]


def test_an_unknown_option_throws(draft):
    assert "top" in draft("index.search('car', {top: 1})").error.message


def test_get_file_repeats_no_overlap_and_drops_markers(draft):
    whole = TEXT.replace("[[metadata parts]]\n", "")
    assert draft("[index.getFile('a.txt'), index.getFile('b.txt')]").output == [whole, None]


def test_an_unstored_tool_has_no_documents_even_with_a_stored_tools_name(host, draft):
    assert output_of(host, "return [index.search('car'), index.getFile('a.txt')]") == [[], None]
