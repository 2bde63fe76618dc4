import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from tests.support.processes import has_ended
from tests.support.waiting import wait_until
from toolhost.connections.sql.messages import OWN_TABLES
from toolhost.db.base import Base


@pytest.mark.parametrize("writable", [False, True])
def test_no_other_file_is_reached_and_no_setting_changed(sqlite, tmp_path, writable):
    sqlite.set(writable=writable)
    for text in (
        f"ATTACH '{tmp_path}/other.db' AS other",
        f"VACUUM INTO '{tmp_path}/other.db'",
        "PRAGMA query_only = OFF",
        "PRAGMA writable_schema = ON",
        "PRAGMA user_version = 7",
        f"PRAGMA temp_store_directory = '{tmp_path}'",
        "SELECT * FROM pragma_database_list",
        "SELECT load_extension('other')",
    ):
        assert sqlite.error(text).kind in ("sql", "permission")
    assert not (tmp_path / "other.db").exists()
    assert sqlite.direct("PRAGMA user_version") == [0]
    assert len(sqlite.query("PRAGMA table_info(orders)")["rows"]) == 2


def test_a_write_that_begins_as_a_query_is_refused_by_sqlite(sqlite):
    assert "SQLite says" in sqlite.error("WITH x AS (SELECT 1) DELETE FROM orders").message


def test_full_text_search_and_json_work_on_a_file_with_a_write_ahead_log(sqlite):
    with closing(sqlite3.connect(sqlite.url.database)) as direct:
        direct.executescript(
            "PRAGMA journal_mode = WAL;"
            "CREATE VIRTUAL TABLE f USING fts5(a); INSERT INTO f VALUES ('red lamp')"
        )
    assert sqlite.row("SELECT a FROM f WHERE f MATCH :q", "{q: 'lamp'}") == {"a": "red lamp"}
    assert sqlite.row("SELECT sum(value) AS n FROM json_each(:list)", "{list: [1, 2]}") == {"n": 3}


def test_no_spelling_leads_to_toolhosts_own_database_or_folder(sqlite, home, tmp_path, migrated_sqlite):
    if not (home / "toolhost.db").exists():
        (home / "toolhost.db").write_bytes(migrated_sqlite)
    shutil.copy(sqlite.url.database, home / "inside.db")
    (tmp_path / "link.db").symlink_to(home / "toolhost.db")
    (tmp_path / "folder").symlink_to(home)
    (tmp_path / "hard.db").hardlink_to(home / "toolhost.db")
    (tmp_path / "copy.db").write_bytes(migrated_sqlite)
    names = (
        "home/toolhost.db",
        "folder/../home//./toolhost.db",
        "link.db",
        "folder/inside.db",
        "hard.db",
        "copy.db",
    )
    for name in (*names, "home/new.db"):
        sqlite.point_at(f"sqlite:///{tmp_path}/{name}")
        assert "toolhost's own database" in sqlite.error("SELECT 1").message
    sqlite.point_at(f"sqlite:///file:{home}/toolhost.db?uri=true")
    assert sqlite.error("SELECT 1").kind == "connection"
    assert set(OWN_TABLES) <= set(Base.metadata.tables)


def test_a_file_that_is_no_database_is_reported(sqlite):
    Path(sqlite.url.database).write_text("Only text, although long enough to have a header.\n" * 9)
    tested = sqlite.host.services.connections.test(sqlite.connection)
    assert (tested.ok, tested.message) == (False, "The database cannot be opened: file is not a database.")


def test_parameters_by_position_are_refused_with_the_way_to_name_them(sqlite):
    assert "Write `:id` in the query" in sqlite.error("SELECT * FROM orders WHERE id = ?", "[1]").message


def test_a_process_that_died_while_idle_leaves_no_socket_open(sqlite):
    us = psutil.Process()
    others = set(us.children())

    def query():
        assert sqlite.row("SELECT 1 AS n") == {"n": 1}
        (process,) = (
            each for each in set(us.children()) - others if "sql.worker" in " ".join(each.cmdline())
        )
        return process, {each.fd for each in us.net_connections("unix")}

    process, sockets_before = query()
    for _ in range(4):
        process.kill()
        wait_until(lambda: has_ended(process))  # noqa: B023
        process, sockets = query()
    # The sandbox may have started its second worker.
    assert len(sockets) <= len(sockets_before) + 1
