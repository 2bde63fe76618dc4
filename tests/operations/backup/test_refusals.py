import json
import shutil
from contextlib import closing

import pytest
from sqlalchemy import inspect

from tests.support.backups import entries, manifest, opened, rewrite
from tests.support.scripts import cli, store
from toolhost.db.database import Database
from toolhost.errors import ConflictError, InvalidError, NotFoundError, SecretError, UnavailableError
from toolhost.jobs.heartbeats import Heartbeats
from toolhost.operations.backup import back_up, restore
from toolhost.settings import Settings


@pytest.fixture
def backup(site, tmp_path):
    back_up(site.settings, tmp_path / "backup")
    return tmp_path / "backup"


def test_the_key_is_checked_before_anything_is_made(backup, tmp_path):
    for key, problem in ((None, "There is no key"), ("another-key-of-enough-length", "is the wrong one")):
        with pytest.raises(SecretError, match=problem):
            restore(Settings.load(home=tmp_path / "new", secret_key=key), backup)
    assert not (tmp_path / "new").exists()


def test_a_database_in_use_is_left_alone(backup, target):
    with opened(settings := target()) as other:
        Heartbeats(other.services.database).beat("a node")
        with pytest.raises(ConflictError, match="A server is running"):
            restore(settings, backup)
        store(other, "function invoke() { return 'mine' }")
        with pytest.raises(ConflictError, match=r"not empty: it has .*tools"):
            restore(settings, backup)
        assert other.run("probe").output == "mine"


@pytest.mark.parametrize("kind", ["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)])
def test_a_late_failure_leaves_no_table_and_the_next_attempt_works(backup, target, tmp_path, kind):
    damaged = shutil.copy(backup, tmp_path / "damaged")
    damaged.write_bytes(damaged.read_bytes().replace(b"hello", b"jello"))
    with pytest.raises(InvalidError, match="damaged or cut short"):
        restore(settings := target(kind), damaged)
    with closing(Database(settings)) as database:
        assert inspect(database.engine).get_table_names() == []
    restore(settings, backup)


def test_a_file_that_is_not_a_whole_backup_is_named_as_such(backup, target, tmp_path):
    whole, parts, described = backup.read_bytes(), entries(backup), manifest(backup)
    for data, problem in (
        (whole[:-30], "cut short"),
        (whole[:9], "cut short"),
        (b"", "not a toolhost backup"),
    ):
        backup.write_bytes(data)
        with pytest.raises(InvalidError, match=problem):
            restore(target(), backup)
    for changes, problem in (
        ({"manifest.json": None}, "not a toolhost backup"),
        ({"manifest.json": '{"name": "an extension"}'}, "not a toolhost backup"),
        ({"manifest.json": json.dumps(described | {"tables": {}})}, "its tables are not those"),
        ({"manifest.json": json.dumps(described | {"revision": "0000"})}, "unknown format"),
        ({"tables/runs.jsonl": None}, "damaged"),
        ({"tables/runs.jsonl": b""}, "rows of runs are missing"),
        ({"tables/runs.jsonl": b"[1]\n"}, "a row of runs cannot be read"),
        ({"tables/tools.jsonl": parts["tables/tools.jsonl"].replace(b"[1,", b"[7,")}, "missing row of tools"),
    ):
        backup.write_bytes(whole)
        rewrite(backup, changes)
        with pytest.raises(InvalidError, match=problem):
            restore(target(), backup)
    with pytest.raises(InvalidError, match="No such file"):
        restore(target(), tmp_path / "absent")


def test_a_backup_of_a_later_release_asks_for_an_upgrade(backup, target):
    rewrite(backup, {"manifest.json": json.dumps(manifest(backup) | {"revision": "9999"})})
    with pytest.raises(UnavailableError, match="A newer toolhost wrote this backup"):
        restore(target(), backup)


def test_a_backup_replaces_only_another_backup(site, backup, home):
    back_up(site.settings, backup)
    with pytest.raises(ConflictError, match="is not a backup"):
        back_up(site.settings, home / "secret.key")
    with pytest.raises(InvalidError, match="is a folder"):
        back_up(site.settings, home)
    with pytest.raises(UnavailableError, match="cannot be written: No such file"):
        back_up(site.settings, home / "absent" / "backup")


def test_a_failed_backup_keeps_the_last_good_one(backup, target):
    before, neighbours = backup.read_bytes(), set(backup.parent.iterdir())
    with pytest.raises(NotFoundError, match="There is no toolhost data"):
        back_up(target(), backup)
    assert (backup.read_bytes(), set(backup.parent.iterdir())) == (before, neighbours)


@pytest.mark.slow
def test_the_command_fails_if_uploads_are_missing_but_keeps_the_rest(site, home, tmp_path):
    shutil.rmtree(home / "uploads")
    result = cli("backup", tmp_path / "backup")
    assert result.returncode == 1
    assert "lacks 1 of the uploads" in result.stderr
    assert manifest(tmp_path / "backup")["tables"]["tools"]["rows"] == 1


def test_a_backup_keeps_the_last_copy_of_an_upload_that_the_store_has_lost(site, backup, home):
    shutil.rmtree(home / "uploads")
    saved = back_up(site.settings, backup)
    assert (saved.uploads, saved.missing_uploads, saved.rescued_uploads) == (1, 1, 1)
    assert b"hello" in entries(backup).values()


@pytest.mark.slow
def test_the_command_does_not_point_to_a_key_file_that_lacks_the_key(site, home, tmp_path):
    fingerprint = site.services.cipher.fingerprint()
    (home / "secret.key").write_text("a-key-from-before-the-rotation")
    said = cli("backup", tmp_path / "backup").stdout
    assert f"{fingerprint}. That key is not in {home / 'secret.key'}" in said
