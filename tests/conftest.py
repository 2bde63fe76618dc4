import gc
import os
import sys
import time
from contextlib import closing, suppress

import pytest
from argon2 import PasswordHasher, profiles
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings
from hypothesis.internal.conjecture import providers

from tests.faults.effort import IS_FULL
from tests.support.open_connections import open_connections
from tests.support.postgres import PostgresServer, new_database
from tests.support.reuse import *  # noqa: F403
from tests.support.waiting import wait_until
from toolhost.accounts import credentials
from toolhost.db.database import Database, _sqlite_engine
from toolhost.db.schema import migrate
from toolhost.services import Services
from toolhost.settings import Settings

# Where this is set, each process that a test starts would compile all of toolhost again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

# As the command does. By default, going over all that is imported takes a fifth of the tests' time.
gc.set_threshold(200_000)

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
hypothesis_settings.load_profile("seeded")
# Hypothesis also draws the constants of whichever modules are imported, which depends on the tests before.
_no_constants = providers._local_constants
providers._get_local_constants = lambda: _no_constants


def pytest_addoption(parser):
    parser.addoption("--postgres", action="store_true", help="Start a PostgreSQL server and store in that.")


def pytest_configure(config):
    # The workers of pytest-xdist inherit the variable, and so share the server.
    if config.getoption("--postgres") and "TEST_POSTGRES_URL" not in os.environ:
        server = PostgresServer().__enter__()
        config.add_cleanup(server.__exit__)
        os.environ["TEST_POSTGRES_URL"] = server.url


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        if "chromium" in item.fixturenames or item.nodeid.startswith(
            ("tests/faults/", "tests/jobs/", "tests/test_packaging")
        ):
            item.add_marker("slow")
    if not IS_FULL:
        items[:] = [item for item in items if not item.get_closest_marker("soak")]
    on_postgres = config.getoption("--postgres")
    for_the_other = "sqlite_only" if on_postgres else "postgres_only"
    items[:] = [item for item in items if not item.get_closest_marker(for_the_other)]
    if on_postgres:
        items[:] = [item for item in items if "home" in item.fixturenames]


def pytest_collection_finish():
    gc.collect()
    gc.freeze()


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _failed_if_skipped_in_ci((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return _failed_if_skipped_in_ci((yield))


def _failed_if_skipped_in_ci(report):
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"No test may skip in CI: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def not_across_midnight():
    """Budgets, reports and statistics begin anew with each day in UTC."""
    if (left := -time.time() % 86_400) < 30:
        time.sleep(left)


@pytest.fixture(autouse=True)
def no_connection_left_open():
    before = set(open_connections)
    yield
    # A thread that is in a transaction when its database is closed finishes that first.
    with suppress(AssertionError):
        wait_until(lambda: set(open_connections) <= before)
    left = {each: thread for each, thread in open_connections.copy().items() if each not in before}
    assert not left, "Nothing closed these database connections, which these threads used last."


@pytest.fixture(scope="session", autouse=True)
def cheap_password_hashes():
    """A real hash takes 150 ms, on purpose. Servers that tests start in other processes still pay that."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(credentials, "_hasher", PasswordHasher.from_parameters(profiles.CHEAPEST))
        yield


@pytest.fixture(autouse=True)
def no_waiting_for_the_disk(request, monkeypatch):
    """Only a loss of power would show the difference. The tests of SQLite itself keep the real setting."""
    if not request.node.get_closest_marker("sqlite_only"):
        monkeypatch.setattr(
            "toolhost.db.database._sqlite_engine", lambda url, _level: _sqlite_engine(url, "OFF")
        )


@pytest.fixture(autouse=True)
def tools_found_without_the_local_model(request, monkeypatch):
    """A search for tools would use it if some test had downloaded it, and then only if it loaded in time."""
    if not request.node.nodeid.startswith("tests/tools/test_search.py"):
        monkeypatch.setattr("toolhost.documents.local_model.LocalModel.is_at_hand", lambda _self: False)


@pytest.fixture(scope="session")
def migrated_sqlite(tmp_path_factory):
    """Copying a migrated file is much quicker than migrating for each test."""
    home = tmp_path_factory.mktemp("template")
    with closing(
        Database(Settings.load(home=home, database_url=f"sqlite:///{home}/toolhost.db"))
    ) as database:
        migrate(database)
    return (home / "toolhost.db").read_bytes()


@pytest.fixture(scope="session")
def migrated_postgres(tmp_path_factory):
    """The name of a database to copy, for the same reason."""
    with new_database(os.environ["TEST_POSTGRES_URL"]) as url:
        with closing(
            Database(Settings.load(home=tmp_path_factory.mktemp("template"), database_url=url))
        ) as database:
            migrate(database)
        yield database.url.database


@pytest.fixture
def home(request, tmp_path, monkeypatch):
    """An empty data folder, set in the environment so that commands started by the test share it."""
    for name in [name for name in os.environ if name.startswith("TOOLHOST_")]:
        monkeypatch.delenv(name)
    folder = tmp_path / "home"
    folder.mkdir()
    monkeypatch.setenv("TOOLHOST_HOME", str(folder))
    # The servers that tests start are on loopback.
    monkeypatch.setenv("TOOLHOST_PRIVATE_HOSTS", "127.0.0.1")
    if server_url := os.environ.get("TEST_POSTGRES_URL"):
        with new_database(server_url, request.getfixturevalue("migrated_postgres")) as url:
            monkeypatch.setenv("TOOLHOST_DATABASE_URL", url)
            yield folder
    else:
        (folder / "toolhost.db").write_bytes(request.getfixturevalue("migrated_sqlite"))
        yield folder


@pytest.fixture
def services(home):
    settings = Settings.load()
    with closing(Database(settings)) as database, closing(Services(settings, database)) as services:
        migrate(database)
        yield services


@pytest.fixture
def host(home, fork_servers):
    from toolhost import Toolhost

    with Toolhost(fork_servers=fork_servers) as host:
        yield host


@pytest.fixture
def web_server():
    from tests.support.web_server import WebServer

    with WebServer() as server:
        yield server
