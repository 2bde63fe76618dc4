import pytest

from tests.support.manual import DOCS
from toolhost.errors import InvalidError
from toolhost.settings import Settings


def test_every_setting_is_documented():
    page = (DOCS / "configuration.md").read_text()
    assert [name for name in Settings.model_fields if f"`TOOLHOST_{name.upper()}" not in page] == []


def test_the_public_url_is_tidied():
    assert Settings.load(public_url=" HTTPS://Example.com/Tools/ ").public_url == "https://example.com/Tools"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("public_url", "tools.example.com"),
        ("public_url", "https://example.com/?a=b"),
        ("retention_days", "0"),
        ("retention_days", "9999999"),
        ("metrics_key", "short"),
        ("log_format", "xml"),
    ],
)
def test_a_wrong_setting_is_named(name, value):
    with pytest.raises(InvalidError, match=name):
        Settings.load(**{name: value})
