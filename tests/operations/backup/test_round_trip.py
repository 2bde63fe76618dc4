import shutil
import stat
from queue import Queue
from threading import Event, Thread

import psycopg
import pytest
from sqlalchemy import inspect, select

from tests.support.backups import contents, entries, manifest, opened
from tests.support.model_servers import OpenAIServer
from tests.support.personas import store_persona
from tests.support.scripts import output_of, run_body, store
from toolhost import Context
from toolhost.db import schema
from toolhost.db.site import SiteRow
from toolhost.jobs import Handler
from toolhost.models.usage.budgets import BudgetSpec
from toolhost.models.usage.report import UsageQuery
from toolhost.operations.backup import back_up, restore
from toolhost.personas.testing.case import Case
from toolhost.uploads import NewFile
from toolhost.uploads.files import FileStore

KINDS = ["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)]

LATER_MIGRATION = """
import sqlalchemy as sa
from alembic import op

revision = "9999"
down_revision = "{newest}"

def upgrade():
    op.add_column("site", sa.Column("motto", sa.Text()))
    op.execute("UPDATE site SET motto = 'of ' || title")
    op.drop_table("rate_windows")
"""


@pytest.mark.parametrize("kind", KINDS)
def test_a_restored_site_goes_on_where_the_original_was(site, target, tmp_path, kind):
    output_of(
        site, "return discourse.createTopic({category_name: 'General', title: 'On zebras', raw: 'Stripes.'})"
    )
    deleted = store(site, "function invoke() {}", "deleted")
    site.tools.delete(deleted.id)
    back_up(site.settings, tmp_path / "backup")
    restore(settings := target(kind), tmp_path / "backup")

    with opened(settings) as restored:
        output = restored.run("probe").output
        assert output == site.run("probe").output
        assert restored.services.uploads.stored(output["file"]).data == b"hello"
        assert restored.services.vault.value("token") == "a-value-to-keep-secret"
        assert restored.tests.run_all(restored.tools.get("probe")).passed == 1
        assert "On zebras" in str(output_of(restored, "return discourse.search({search_query: 'zebra'})"))
        assert store(restored, "function invoke() {}", "new").id > deleted.id


@pytest.mark.slow
def test_every_row_and_foreign_key_survives_the_way_up_and_back(site, target, tmp_path):
    back_up(site.settings, tmp_path / "first")
    restore(up := target("postgresql"), tmp_path / "first")
    back_up(up, tmp_path / "second")
    restore(down := target("sqlite"), tmp_path / "second")
    back_up(down, tmp_path / "third")

    assert contents(tmp_path / "first") == contents(tmp_path / "second") == contents(tmp_path / "third")
    assert set(manifest(tmp_path / "first")["tables"]) == set(schema.all_tables().tables) - {
        "budget_holds",
        "job_workers",
        "leases",
        "mcp_cancellations",
    }
    with opened(up) as restored, opened(target("postgresql")) as new:
        keys = [inspect(host.services.database.engine).get_multi_foreign_keys() for host in (restored, new)]
    assert keys[0] == keys[1]


def test_a_backup_is_private_and_holds_no_key_or_secret(site, home, tmp_path):
    back_up(site.settings, tmp_path / "backup")
    everything = b"".join(entries(tmp_path / "backup").values())
    assert stat.S_IMODE((tmp_path / "backup").stat().st_mode) == 0o600
    assert (home / "secret.key").read_bytes().strip() not in everything
    assert b"a-value-to-keep-secret" not in everything


def test_a_backup_taken_during_saves_has_no_half_of_one(host, tmp_path):
    enough, saved = Event(), Event()

    def save_tools():
        for number in range(100_000):
            store(host, "function invoke() {}", f"tool_{number}")
            saved.set()
            if enough.is_set():
                return

    def take_after_a_save():
        # The save that ends next may be in the last backup already.
        for _ in range(2):
            saved.clear()
            assert saved.wait(60)
        return back_up(host.settings, tmp_path / "backup").manifest.tables

    store(host, "function invoke() {}")
    (saver := Thread(target=save_tools)).start()
    try:
        taken = [take_after_a_save() for _ in range(3)]
    finally:
        enough.set()
        saver.join()
    assert taken[0]["tools"].rows < taken[-1]["tools"].rows
    assert all(tables["tools"].rows == tables["tool_versions"].rows for tables in taken)


@pytest.mark.parametrize("kind", KINDS)
def test_a_later_release_migrates_the_backup(site, target, tmp_path, monkeypatch, kind):
    site.services.site.update(title="the old site")
    later = shutil.copytree(schema.MIGRATIONS, tmp_path / "migrations")
    (later / "versions/9999_later.py").write_text(LATER_MIGRATION.format(newest=schema.newest_revision()))
    monkeypatch.setattr(schema, "MIGRATIONS", later)

    assert back_up(site.settings, tmp_path / "backup").manifest.revision != "9999"
    restore(settings := target(kind), tmp_path / "backup")
    with opened(settings) as restored, restored.services.database.connect() as connection:
        assert connection.exec_driver_sql("SELECT motto FROM site").all() == [("of the old site",)]
        assert restored.run("probe").output["visits"] == 2
    assert not list(settings.home.glob("restore-*"))


def test_a_site_that_was_started_but_never_used_counts_as_empty(site, target, tmp_path):
    site.services.site.update(title="Restored")
    back_up(site.settings, tmp_path / "backup")
    settings = target()
    with opened(settings.model_copy(update={"secret_key": None})) as unused:
        unused.services.cipher.verify()
    restore(settings, tmp_path / "backup")
    with opened(settings) as restored, restored.services.database.read() as session:
        restored.services.cipher.verify()
        assert session.scalars(select(SiteRow.title)).all() == ["Restored"]


def test_uploads_may_come_and_go_during_a_backup(host, target, tmp_path, monkeypatch):
    uploads, original = host.services.uploads, FileStore.walk
    going = uploads.create(NewFile("a.txt", b"going"), Context())

    def with_changes_after_the_listing(*arguments):
        monkeypatch.setattr(FileStore, "walk", original)
        files = original(*arguments)
        uploads.delete(going.id)
        uploads.create(NewFile("b.txt", b"coming"), Context())
        return files

    monkeypatch.setattr(FileStore, "walk", with_changes_after_the_listing)
    assert back_up(host.settings, tmp_path / "backup").missing_uploads == 0
    restore(settings := target(), tmp_path / "backup")
    with opened(settings) as restored:
        kept = restored.services.uploads
        assert [kept.stored(one.short_url).data for one in kept.list().items] == [b"coming"]


def lose_the_tables(settings):
    """DBOS's file or schema stays."""
    if (url := settings.database_url.get_secret_value()).startswith("postgresql"):
        with psycopg.connect(url) as admin:
            admin.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    for file in ("toolhost.db", "toolhost.db-wal"):
        (settings.home / file).unlink(missing_ok=True)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.slow
def test_new_tables_forget_which_jobs_the_lost_ones_had_done(host, target, tmp_path, kind):
    back_up(host.settings, tmp_path / "backup")
    settings, done = target(kind), Queue()
    answer = Handler("answer", lambda job: done.put(job.step("read", lambda: job.arguments)))
    for life in ("lost", "restored", "begun again"):
        lose_the_tables(settings)
        if life == "restored":
            restore(settings, tmp_path / "backup")
        with opened(settings) as site:
            site.services.jobs.start(answer)
            site.services.jobs.enqueue("answer", "post-1", life)
            assert done.get(timeout=30) == life


@pytest.mark.slow
def test_another_programs_jobs_outlive_a_restore(host, target, tmp_path):
    back_up(host.settings, tmp_path / "backup")
    settings = target("postgresql")
    with psycopg.connect(settings.database_url.get_secret_value(), autocommit=True) as admin:
        admin.execute(
            "CREATE SCHEMA dbos CREATE TABLE workflow_status (workflow_uuid text, application_name text)"
        )
        admin.execute("INSERT INTO dbos.workflow_status VALUES ('ours', 'toolhost'), ('theirs', 'billing')")
        restore(settings, tmp_path / "backup")
        assert admin.execute("SELECT workflow_uuid FROM dbos.workflow_status").fetchall() == [("theirs",)]


def test_another_programs_table_is_left_out(host, tmp_path):
    with host.services.database.write() as session:
        session.connection().exec_driver_sql("CREATE TABLE replication_state (position integer)")
    assert "replication_state" not in back_up(host.settings, tmp_path / "backup").manifest.tables


@pytest.mark.parametrize("kind", KINDS)
def test_a_spent_budget_is_still_spent_after_a_restore(host, target, tmp_path, kind):
    host.services.budgets.add(BudgetSpec(scope="site", cost=0.01))
    with OpenAIServer() as model:
        model.add_to(host.services, input_price=1000.5, output_price=1000)
        model.will("a")
        cost = run_body(host, "llm.generate('a')").usage.cost
    back_up(host.settings, tmp_path / "backup")
    restore(settings := target(kind), tmp_path / "backup")
    with opened(settings) as restored:
        assert restored.services.usage.report(UsageQuery()).total.cost == cost
        assert run_body(restored, "llm.generate('a')").error.kind == "budget"


def test_variables_and_persona_tests_are_restored(host, target, tmp_path):
    host.services.variables.set("jira", "https://jira.example.com")
    case = Case(name="Greets", messages=[{"text": "Hi"}], must_contain=["hello"])
    kept = host.cases.save(store_persona(host).id, case, author="ada")
    back_up(host.settings, tmp_path / "backup")
    restore(settings := target(), tmp_path / "backup")
    with opened(settings) as restored:
        assert restored.services.variables.value_of("jira") == "https://jira.example.com"
        assert list(restored.cases.every()) == [kept]
