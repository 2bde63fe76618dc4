import pytest
from pydantic import TypeAdapter, ValidationError

from toolhost.validation import BaseUrl

checked = TypeAdapter(BaseUrl).validate_python


@pytest.mark.parametrize(
    ("typed", "kept"),
    [
        (" HTTPS://Example.com:443/Api/ ", "https://example.com/Api"),
        ("http://localhost:11434/v1", "http://localhost:11434/v1"),
        ("http://model_server/", "http://model_server"),
        ("http://[::1]:8080", "http://[::1]:8080"),
        ("https://bücher.example", "https://xn--bcher-kva.example"),
    ],
)
def test_an_address_is_kept_in_one_spelling(typed, kept):
    assert checked(typed) == checked(kept) == kept


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("", "must be a URL"),
        ("example.com", "must be a URL"),
        ("localhost:11434", "must be a URL"),
        ("ftp://example.com", "must be a URL"),
        ("http://example.com:port", "must be a URL"),
        ("http://example.com:0", "must be a URL"),
        ("http://example.com/a\nb", "must be a URL"),
        ("http://sam:word@example.com", "password"),
        ("http://example.com?key=1", "query"),
        ("http://example.com/#", "fragment"),
        ("http://example.com/" + "a" * 2100, "at most 2083"),
    ],
)
def test_a_refusal_names_its_cause(typed, cause):
    with pytest.raises(ValidationError, match=cause):
        checked(typed)
