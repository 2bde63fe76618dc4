import pytest
from flask import Flask

from tests.support.pictures import picture
from toolhost.context import Context
from toolhost.uploads import NewFile
from toolhost.web.uploads import uploads_blueprint


@pytest.fixture
def client(services):
    app = Flask(__name__)
    app.register_blueprint(uploads_blueprint(services.uploads))
    return app.test_client()


@pytest.fixture
def put(services):
    return lambda name, data, **who: services.uploads.create(NewFile(name, data), Context(**who))


def test_an_image_is_shown_at_its_url(client, put):
    reply = client.get(put("dot.png", picture()).url)
    assert (reply.data, reply.content_type) == (picture(), "image/png")
    assert reply.headers["Content-Disposition"] == "inline; filename=dot.png"


@pytest.mark.parametrize("extension", ["html", "xhtml", "xml", "svg", "js", "css", "pdf", "HTML"])
def test_a_file_that_could_hold_script_is_only_downloaded(client, put, extension):
    url = put("a.txt", b"<script>alert(1)</script>").url
    reply = client.get(url.removesuffix("txt") + extension)
    assert reply.mimetype == ("image/svg+xml" if extension == "svg" else "application/octet-stream")
    assert reply.headers["Content-Disposition"].startswith("attachment")
    assert reply.headers["Content-Security-Policy"].startswith("sandbox; default-src 'none'")
    assert reply.headers["X-Content-Type-Options"] == "nosniff"


def test_files_cannot_be_listed_or_fetched_by_id(client, put):
    upload = put("a.txt", b"hello")
    for path in ("", "1", f"{upload.id}", f"{upload.id}.txt", "a.txt", "aa/", "..%2Ftoolhost.db"):
        assert client.get(f"/uploads/{path}").status_code == 404


def test_one_users_name_for_a_file_is_not_shown_to_another(client, put):
    put("layoffs.csv", b"a,b", username="ann")
    reply = client.get(put("table.csv", b"a,b", username="bob").url)
    assert "layoffs" not in str(reply.headers)


def test_a_name_in_any_script_fits_the_header(client, put):
    reply = client.get(put('Прайс "1".csv', b"a,b").url)
    assert "filename*=UTF-8''%D0%9F" in reply.headers["Content-Disposition"]


def test_a_player_can_seek_and_a_browser_can_cache(client, put):
    url = put("a.mp3", b"0123456789").url
    assert client.get(url, headers={"Range": "bytes=2-4"}).data == b"234"
    assert client.get(url, headers={"If-None-Match": client.get(url).headers["ETag"]}).status_code == 304
