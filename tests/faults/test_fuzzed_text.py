"""The small languages that we parse. Any exception but a ToolhostError fails these."""

from hypothesis import given
from hypothesis import strategies as st

from tests.faults.mutations import fuzzing, may_refuse, phrases
from toolhost.documents.chunks import chunks_of
from toolhost.documents.markers import sections
from toolhost.forum import Reader
from toolhost.text import storable
from toolhost.tools.types.formats import FORMATS
from toolhost.vault.hosts import is_listed, parse_host

FILTERS = """category: categories: =category: tag: tags: status: order: in: before: after:
    created-after: user: created-by: posts-min: views-max: likes-min: min_posts: topic: group:
    # @ - , + " printer 2027-01-01 7 open latest"""


@fuzzing
@given(
    phrases(
        *[
            "https://",
            "*.",
            "example.com",
            "xn--",
            ".",
            ":",
            "8443",
            "/",
            "[",
            "]",
            "::",
            "10.0.0.0",
            "/8",
            "@",
            "ffff",
            "ß",
        ]
    )
)
def test_a_host_pattern_is_refused_or_has_one_spelling_and_can_be_matched(text):
    with may_refuse():
        pattern = parse_host(text)
        assert parse_host(str(pattern)) == pattern
        assert is_listed([str(pattern)], "example.com", 443) == pattern.matches("example.com", 443)


@fuzzing
@given(
    phrases(
        *[
            "2026-01-31",
            "T",
            "09:30",
            ":00",
            ".5",
            "Z",
            "+25:00",
            "|",
            "1700000000000",
            "#",
            "4CAF50",
            "37.7",
            ",",
            "-",
        ]
    )
)
def test_a_rich_type_accepts_only_ascii_that_a_script_can_parse(text):
    for name, form in FORMATS.items():
        assert not form.accepts(text) or name.endswith("_path") or text.isascii()


@fuzzing
@given(
    phrases("[[metadata ", "]]", "[[", "word ", "\n\n", "# ", "```", "|", "😀").map(storable),
    st.integers(1, 400),
    st.booleans(),
)
def test_chunks_hold_all_the_text_between_the_markers_under_its_label(text, tokens, has_headings):
    def labelled(parts):
        return [(label, letter) for label, part in parts for letter in part if not letter.isspace()]

    chunks = chunks_of(text, tokens, 0, has_headings=has_headings)
    assert labelled((chunk.metadata, chunk.body) for chunk in chunks) == labelled(sections(text))


def test_no_search_or_filter_breaks_the_query_or_shows_what_is_private(built_in):
    @fuzzing
    @given(phrases(*FILTERS.split(), " ", " ").map(storable))
    def check(query):
        forum, visitor = built_in.forum, Reader(None)
        for find in (
            lambda: [hit.topic for hit in forum.search(visitor, query, 10)],
            lambda: forum.filter_topics(visitor, query, 0, 10),
        ):
            with may_refuse():
                assert not {topic.id for topic in find()} & {
                    built_in.restricted.topic_id,
                    built_in.message.topic_id,
                }

    check()
