import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from tests.support.scripts import cli
from toolhost import Toolhost
from toolhost.db.drift import AUTOGENERATE_OPTIONS
from toolhost.db.schema import all_tables
from toolhost.errors import UnavailableError


def test_the_migrations_make_what_the_models_describe(services):
    with services.database.connect() as connection:
        context = MigrationContext.configure(connection, opts=AUTOGENERATE_OPTIONS)
        assert compare_metadata(context, all_tables()) == []


@pytest.mark.slow
def test_processes_that_start_together_migrate_once(home):
    (home / "toolhost.db").unlink(missing_ok=True)
    with ThreadPoolExecutor(4) as threads:
        finished = list(threads.map(cli, ["list"] * 4))
    assert [process.returncode for process in finished] == [0] * 4, finished


def test_a_database_from_a_newer_release_is_left_alone(services):
    with services.database.write() as session:
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(UnavailableError, match="newer toolhost"):
        Toolhost()


def test_a_new_data_folder_is_private_and_uses_a_write_ahead_log(tmp_path):
    Toolhost(tmp_path / "a 100% new" / "home").close()
    assert (tmp_path / "a 100% new" / "home").stat().st_mode & 0o077 == 0
    with closing(sqlite3.connect(tmp_path / "a 100% new" / "home" / "toolhost.db")) as database:
        assert database.execute("PRAGMA journal_mode").fetchone() == ("wal",)


def test_a_file_that_is_no_database_is_named(tmp_path):
    (tmp_path / "toolhost.db").write_text("not a database, and long enough to have a header")
    with pytest.raises(UnavailableError, match="not a database"):
        Toolhost(tmp_path)
