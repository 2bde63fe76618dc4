import pytest

from tests.support.npm_registry import npm_registry
from tests.support.projects import tool, write
from toolhost import Toolhost


@pytest.fixture
def folder(tmp_path):
    """A project with the tool `double` and its test `four`."""
    return write(tmp_path / "project", tool())


@pytest.fixture
def registry(tmp_path, monkeypatch):
    with npm_registry(tmp_path / "npm", monkeypatch) as registry:
        yield registry


@pytest.fixture(scope="session")
def another_host(migrated_sqlite, fork_servers):
    def opened(home):
        write(home, {"toolhost.db": migrated_sqlite})
        return Toolhost(home, fork_servers=fork_servers, database_url=f"sqlite:///{home}/toolhost.db")

    return opened
