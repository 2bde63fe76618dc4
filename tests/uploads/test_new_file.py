import base64

import pytest
from hypothesis import given
from hypothesis import strategies as st

from toolhost.errors import InvalidError, LimitError
from toolhost.uploads import NewFile


@given(st.binary(min_size=1))
def test_every_usual_way_to_write_base64_gives_the_same_bytes(data):
    plain = base64.b64encode(data).decode()
    wrapped = base64.encodebytes(data).decode().replace("\n", "\r\n")
    url_safe = base64.urlsafe_b64encode(data).decode().rstrip("=")
    for text in (plain, wrapped, url_safe, f"\ufeff {plain}\n", f"DATA:image/png;charset=x;BASE64,{plain}"):
        assert NewFile.checked("a.bin", text, 10_000).data == data


def test_a_data_url_may_hold_escaped_text():
    assert NewFile.checked("a.svg", "data:image/svg+xml,%3Csvg/%3Eé", 100).data == "<svg/>é".encode()


@pytest.mark.parametrize(
    ("path", "filename", "ending"),
    [
        ("../../etc/a.txt", "a.txt", "X.txt"),
        ("C:\\Photos\\Café.JPG", "Café.JPG", "X.jpg"),
        ("a\r\nb.tar.gz ", "ab.tar.gz", "X.gz"),
        ("README", "README", "X"),
        ('a.png")', 'a.png")', "X"),
    ],
)
def test_only_the_base_name_and_a_plain_extension_are_kept(path, filename, ending):
    file = NewFile.checked(path, b"hello", 100)
    assert file.filename == filename
    assert file.short_url.endswith(ending)


@pytest.mark.parametrize(
    ("path", "content", "error", "reason"),
    [
        ("folder/", b"x", InvalidError, "needs a name"),
        ("..", b"x", InvalidError, "needs a name"),
        ("a" * 256, b"x", InvalidError, "longer than 255"),
        ("a.txt", "!?", InvalidError, "is empty"),
        ("a.txt", b"x" * 11, LimitError, "has 11 bytes; an upload may have 10"),
    ],
)
def test_a_refusal_names_its_cause(path, content, error, reason):
    with pytest.raises(error, match=reason):
        NewFile.checked(path, content, 10)
