import pytest

from tests.support.discourse_stand_in.fixtures import stand_in  # noqa: F401
from tests.support.pictures import as_base64, picture
from tests.support.scripts import output_of

DOT = {"dot": as_base64(picture())}


@pytest.fixture
def site(host, stand_in):  # noqa: F811
    stand_in.setup.add_user("ann")
    stand_in.connect(host.services)
    return stand_in


def test_an_upload_goes_to_the_site_and_is_read_back_from_it(host, site):
    body = """const file = upload.create("dot.png", params.dot);
        return [file, upload.getUrl(file.short_url), upload.getBase64(file.id)]"""
    file, url, image = output_of(host, body, DOT, context={"username": "ann"})
    assert site.files == {file["short_url"]: picture()}
    assert url == file["url"]
    assert url.startswith(site.url)
    assert image == DOT["dot"]
    assert output_of(host, f"return upload.getBase64({file['id']})") is None
    assert host.services.uploads.stored(file["short_url"]) is None


def test_the_sites_refusal_is_returned(host, site):
    assert "not authorised" in output_of(host, "return upload.create('a.exe', 'aGk=')")["error"]


def test_a_simulated_upload_sends_nothing(host, site):
    output_of(host, "upload.create('dot.png', params.dot)", DOT, options={"simulate_writes": True})
    assert site.requests == []
