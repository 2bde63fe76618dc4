from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from toolhost.errors import InvalidError
from toolhost.vault.hosts import is_listed, normal_hosts


@pytest.mark.parametrize(
    ("written", "stored"),
    [
        (" API.Example.com. ", "api.example.com"),
        ("https://ann:pw@api.example.com/v1?x=1", "api.example.com"),
        ("http://127.0.0.1:8123/", "127.0.0.1:8123"),
        ("*.example.com:8443", "*.example.com:8443"),
        ("bücher.example", "xn--bcher-kva.example"),
        ("10.1.2.3/8", "10.0.0.0/8"),
        ("::1", "[::1]"),
        ("[FD00::1]:80", "[fd00::1]:80"),
        ("fd00::/8", "fd00::/8"),
        ("my_service", "my_service"),
    ],
)
def test_hosts_are_stored_in_one_spelling(written, stored):
    assert normal_hosts([written, stored]) == (stored,)


@pytest.mark.parametrize(
    "written", ["", "*", "a b", "a.*.com", "a..com", "a.com:0", "a.com:70000", "10.0.0.0/33", "10.0.1", "a,b"]
)
def test_what_is_no_host_is_refused(written):
    with pytest.raises(InvalidError, match="is not a host"):
        normal_hosts([written])


@pytest.mark.parametrize(
    ("pattern", "host", "port", "listed"),
    [
        ("example.com", "example.com.", 8443, True),
        ("example.com", "api.example.com", 443, False),
        ("*.example.com", "a.b.example.com", 443, True),
        ("*.example.com", "example.com", 443, False),
        ("*.example.com", "notexample.com", 443, False),
        ("example.com:8443", "example.com", 443, False),
        ("10.0.0.0/8", "10.9.9.9", 80, True),
        ("10.0.0.0/8", "10.example.com", 80, False),
        ("10.0.0.0/8", "[::1]", 80, False),
        ("::1", "[::1]", 80, True),
    ],
)
def test_a_pattern_matches_only_what_it_names(pattern, host, port, listed):
    assert is_listed([pattern], host, port) is listed


@given(st.text("ab1.:/*[]-é@ ", max_size=14))
def test_any_text_is_refused_or_has_a_stable_spelling(text):
    stored = ()
    with suppress(InvalidError):
        stored = normal_hosts([text])
    assert normal_hosts(stored) == stored
