import hashlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from toolhost.forum.short_url import served_path, sha1_of, short_url_of
from toolhost.uploads import NewFile


def test_a_short_url_is_the_one_discourse_gives():
    assert NewFile("a.txt", b"hello").short_url == "upload://oolAVzPEUkgQrnm5NhVtGVilPFX.txt"


@given(st.binary())
def test_a_short_url_leads_back_to_the_hash(data):
    sha1 = hashlib.sha1(data).hexdigest()
    assert sha1_of(short_url_of(sha1, "png")) == sha1


def test_a_hash_keeps_its_leading_zeros():
    assert sha1_of(short_url_of("00" * 19 + "ff", "")) == "00" * 19 + "ff"


@pytest.mark.parametrize("text", ["", "upload://", "upload://../key", "abc.png\n", "a" * 28, "https://x/abc"])
def test_a_malformed_short_url_names_nothing(text):
    assert sha1_of(text) is None
    assert served_path(text) is None
