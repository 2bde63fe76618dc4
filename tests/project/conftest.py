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


@pytest.fixture(autouse=True)
def shared_fork_servers(monkeypatch, fork_servers):
    """Each command opens a host, which would load V8 anew."""

    class Lent:
        def __getattr__(self, name):
            return (lambda: None) if name == "close" else getattr(fork_servers, name)

    monkeypatch.setattr("toolhost.host.ForkServers", Lent)


@pytest.fixture(scope="session")
def another_host(migrated_sqlite, fork_servers):
    def opened(home):
        write(home, {"toolhost.db": migrated_sqlite})
        return Toolhost(home, fork_servers=fork_servers, database_url=f"sqlite:///{home}/toolhost.db")

    return opened
