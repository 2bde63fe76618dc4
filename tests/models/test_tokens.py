import pytest
from hypothesis import given
from hypothesis import strategies as st
from tiktoken import Encoding
from tiktoken_ext import openai_public

from toolhost.models.tokens import count_tokens, truncate_tokens

PROSE = "It's 12345 o'clock in Zürich,\r\n  and THEY'RE reading a/b/c.txt — 東京タワー 👩‍👩‍👧!\n\n" * 200


@pytest.mark.parametrize(("model_id", "name"), [(None, "o200k_base"), ("gpt-4", "cl100k_base")])
def test_counts_agree_with_tiktokens_own_definition(model_id, name, monkeypatch, tmp_path):
    from tiktoken.load import load_tiktoken_bpe

    from toolhost.settings import BUNDLED

    def load_bundled(_url, expected_hash):
        return load_tiktoken_bpe(str(BUNDLED / f"{name}.tiktoken"), expected_hash)

    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(openai_public, "load_tiktoken_bpe", load_bundled)
    reference = Encoding(**getattr(openai_public, name)())
    assert count_tokens(PROSE, model_id) == len(reference.encode_ordinary(PROSE))


def test_truncation_keeps_the_first_tokens():
    assert truncate_tokens("one two three four", 2) == "one two"
    assert truncate_tokens("one two", 0) == truncate_tokens("one two", -1) == ""
    assert truncate_tokens("one two", 2, "some-local-model") == "one two"


def test_special_tokens_are_plain_text():
    assert truncate_tokens("<|endoftext|> and more", 2) == "<|"


@given(st.text(st.characters(), max_size=40) | st.text("a \ud83d😀", max_size=40), st.integers(0, 30))
def test_truncation_gives_a_start_of_the_text_in_whole_characters(text, n):
    assert text.startswith(truncate_tokens(text, n))


@pytest.mark.parametrize("character", ["a", " ", "\n", "字", "="])
def test_a_long_run_of_one_character_is_counted_and_cut(character):
    text = character * 300_000
    assert 0 < count_tokens(text) <= len(text)
    assert count_tokens(truncate_tokens(text, 50)) <= 50
