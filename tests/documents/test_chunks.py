import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from toolhost.documents.chunks import chunks_of
from toolhost.documents.markers import without_markers
from toolhost.errors import LimitError
from toolhost.models.tokens import count_tokens

PIECES = st.sampled_from(
    [
        "word",
        "Zürich",
        "日本語",
        "🙂",
        " ",
        ". ",
        "\n",
        "\n\n\n",
        "# ",
        "\n# A\n",
        "\n## B\n",
        "- ",
        "<|endoftext|>",
    ]
)


@settings(max_examples=60)
@given(st.lists(PIECES, max_size=80).map("".join), st.integers(4, 30), st.booleans())
def test_chunks_fit_their_size_and_lose_nothing(text, tokens, has_headings):
    chunks = chunks_of(text, tokens, 0, has_headings=has_headings)
    assert all(chunk.body and count_tokens(chunk.text) <= tokens for chunk in chunks)
    assert "".join("".join(chunk.body for chunk in chunks).split()) == "".join(text.split())


def test_a_chunk_starts_with_the_last_words_of_the_one_before_unless_a_marker_is_between():
    text = "one two three four\n\nfive six seven eight[[metadata page\n2]]nine ten[[metadata ]]end [[metadata"
    assert [(chunk.metadata, chunk.text) for chunk in chunks_of(text, 5, 2, has_headings=False)] == [
        (None, "one two three four"),
        (None, "three four\nfive six seven eight"),
        ("page\n2", "nine ten"),
        ("", "end [[metadata"),
    ]
    assert without_markers(text) == "one two three four\n\nfive six seven eight\nnine ten\nend [[metadata"


def test_each_heading_starts_a_fragment_which_names_the_headings_above_it():
    code = "```sh\n# a comment\n```"
    text = f"# Kettle\n## Care\nRinse.\n{code}\n[[metadata 2]]\n## Warranty\nTwo years.\n# Toaster\nNone."
    assert [chunk.text for chunk in chunks_of(text, 374, 10, has_headings=True)] == [
        f"# Kettle\n## Care\nRinse.\n{code}",
        "# Kettle\n## Warranty\nTwo years.",
        "# Toaster\nNone.",
    ]


def test_every_fragment_of_a_long_section_has_its_heading_and_some_text():
    chunks = chunks_of("# Care\n\n" + "Rinse it well. " * 40, 30, 0, has_headings=True)
    assert len(chunks) > 3
    assert all(chunk.text.startswith("# Care\nRinse") for chunk in chunks)


def test_a_long_text_loses_nothing_where_it_is_cut_into_parts():
    text = " ".join(f"w{number}" for number in range(12_000))
    assert " ".join(chunk.text for chunk in chunks_of(text, 374, 0, has_headings=False)) == text


def test_too_many_fragments_are_refused():
    with pytest.raises(LimitError, match="more than 100,000 fragments"):
        chunks_of("a[[metadata ]]" * 100_001, 5, 0, has_headings=False)
