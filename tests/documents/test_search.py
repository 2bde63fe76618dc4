import pytest

from tests.support.embeddings import attach, use_endpoint
from tests.support.scripts import store
from toolhost import Toolhost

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
    attach(index, tool, "stock.txt", "[[metadata n]]A box of 4471." * 30)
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


UNSPACED = {
    "退款": "顾客可以在三十天内申请退款，运费由买家承担。",
    "保修期": "本产品的保修期为两年。",
    "猫": "请每天给猫喂两次食物。",
    "返品": "商品の返品は三十日以内にお願いします。",
    "パスワード": "ﾊﾟｽﾜｰﾄﾞを忘れた場合は再設定してください。",
    "東京都": "本社は東京都にあります。",
    "환불": "환불은 삼십 일 이내에 가능합니다.",
    "XK-4471": "备用阀门的型号是ＸＫ－４４７１。",
    "filter": "Change the ﬁlter of your Acme™ yearly.",
}


def test_a_word_is_found_in_text_without_spaces_or_in_other_forms_of_its_letters(index, tool):
    near_misses = ["京都と東京の支社。", "款式和退货。"] * 40
    texts = [*near_misses, *UNSPACED.values()]
    attach(index, tool, "a.txt", "".join(f"[[metadata {n}]]{text}" for n, text in enumerate(texts)))

    def first(query):
        return texts[int(index.search(tool, query)[0].metadata)]

    assert {word: first(word) for word in UNSPACED} == UNSPACED
    assert UNSPACED["退款"] in [
        texts[int(hit.metadata)] for hit in index.search(tool, "我怎么申请退款", limit=2)
    ]
    assert "Acme" in "".join(fragments(index, tool, "acme", limit=2))
    index.delete(tool, "a.txt")
    attach(index, tool, "b.txt", "Nothing.")
    assert fragments(index, tool, "退款") == ["Nothing."]


@pytest.mark.parametrize("count", [30, 100])
def test_a_frequent_identifier_leads_only_if_it_is_the_whole_query(index, tool, count):
    others = "[[metadata n]]Get a refund." + "[[metadata n]]2024x" * 60
    attach(index, tool, "a.txt", "[[metadata n]]Cats fed in 2024." * count + others)
    assert fragments(index, tool, "refund 2024")[0] == "Get a refund."
    assert fragments(index, tool, "2024", limit=30) == ["Cats fed in 2024."] * 30


def test_words_are_ranked_by_their_rarity_and_their_share_of_a_fragment(index, tool, web_server):
    texts = ["ox bb bb bb bb", "ox ox", "pi", *["ox cc cc cc cc cc cc cc cc"] * 6, *["zz"] * 20]
    attach(index, tool, "a.txt", "".join(f"[[metadata n]]{text}" for text in texts))
    # With the old model gone, the words rank alone.
    use_endpoint(index, web_server, name="newer")
    web_server.on("/words/embeddings", lambda _: {})
    assert fragments(index, tool, "ox pi", limit=3) == ["pi", "ox ox", "ox bb bb bb bb"]


def test_the_best_of_hundreds_with_a_word_is_found_wherever_it_is_stored(index, tool, web_server):
    texts = [*["ox cc cc cc"] * 210, "ox ox", "ox pi", *["zz"] * 250]
    attach(index, tool, "a.txt", "".join(f"[[metadata n]]{text}" for text in texts))
    use_endpoint(index, web_server, name="newer")
    web_server.on("/words/embeddings", lambda _: {})
    assert fragments(index, tool, "ox pi", limit=3) == ["ox pi", "ox ox", "ox cc cc cc"]
