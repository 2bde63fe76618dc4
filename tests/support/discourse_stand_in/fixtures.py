import pytest

from tests.support.discourse_stand_in.server import DiscourseStandIn


@pytest.fixture
def stand_in(tmp_path, migrated_sqlite):
    """Fails the test if a request or a reply broke Discourse's OpenAPI description."""
    folder = tmp_path / "discourse"
    folder.mkdir()
    (folder / "toolhost.db").write_bytes(migrated_sqlite)
    with DiscourseStandIn(folder) as site:
        yield site
    assert not site.violations, "\n".join(sorted(set(site.violations)))
