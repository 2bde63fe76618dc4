import pytest

from tests.support.web_server import Reply
from toolhost import Context
from toolhost.errors import ForumError, LimitError


@pytest.fixture
def uploads(host, stand_in):
    stand_in.subfolder = "/forum"
    stand_in.setup.add_user("alice")
    stand_in.connect(host.services)
    return host.services.forums.live_uploads(Context(username="alice"), 10)


def test_an_upload_is_sent_as_the_user_and_found_again(uploads, stand_in):
    sent = uploads.create("a.txt", b"hello")
    assert sent.short_url == "upload://oolAVzPEUkgQrnm5NhVtGVilPFX.txt"
    assert stand_in.requests[-1].headers["Api-Username"] == "alice"
    assert sent.url.startswith(f"{stand_in.url}/uploads/")
    assert uploads.url(sent.short_url) == uploads.url(sent.short_url.removeprefix("upload://")) == sent.url
    assert uploads.download(sent.short_url, 100) == b"hello"


@pytest.mark.parametrize("short_url", ["upload://abc.png", "../../admin/users/1.json"])
def test_an_unknown_or_malformed_short_url_gives_nothing(uploads, short_url):
    assert (uploads.url(short_url), uploads.download(short_url, 100)) == (None, None)


@pytest.mark.parametrize(
    ("given", "expected"),
    [("//cdn.example/a.png", "http://cdn.example/a.png"), ("/secure-uploads/a.png", None)],
)
def test_an_address_is_made_absolute_unless_it_is_secure(uploads, stand_in, given, expected):
    stand_in.next_replies = [Reply([{"short_url": "upload://a.png", "url": given}])]
    assert uploads.url("upload://a.png") == expected


def test_the_key_does_not_follow_a_download_to_storage(uploads, stand_in, web_server):
    sent = uploads.create("a.txt", b"hello")
    stand_in.storage_url = web_server.on("/bucket/a.txt", b"from storage") + "?signature=1"
    assert uploads.download(sent.short_url, 100) == b"from storage"
    (request,) = web_server.requests
    assert "Api-Key" not in request.headers and request.query == {"signature": ["1"]}


def test_refused_and_oversized_files_say_so(uploads):
    with pytest.raises(ForumError, match="not authorised"):
        uploads.create("a.exe", b"MZ")
    with pytest.raises(LimitError):
        uploads.download(uploads.create("a.txt", b"hello").short_url, 4)
