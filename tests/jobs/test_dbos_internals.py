"""Fails when a new version of DBOS keeps a job's record where `forget_jobs` does not look."""

from contextlib import closing

import pytest
from sqlalchemy import inspect, text

from tests.support.postgres import PostgresServer
from tests.support.waiting import wait_until
from toolhost.db.database import Database
from toolhost.db.dbos_internals import forget_jobs
from toolhost.db.schema import migrate
from toolhost.jobs import Handler, Jobs
from toolhost.settings import Settings

MARK = "post-48213377"


def do_a_job(database):
    migrate(database)
    with closing(Jobs(database)) as jobs:
        seen = []
        jobs.enqueue("work", MARK, MARK)
        jobs.start(Handler("work", lambda job: seen.append(job.step("read", lambda: job.arguments))))
        wait_until(lambda: seen and not any(jobs.counts().values()))


@pytest.mark.slow
def test_no_table_of_dbos_remembers_a_forgotten_job(tmp_path):
    def tables_that_remember():
        mentions = "SELECT count(*) FROM dbos.{} AS record WHERE to_jsonb(record)::text LIKE :mark"
        tables = inspect(connection).get_table_names("dbos")
        return [
            name for name in tables if connection.scalar(text(mentions.format(name)), {"mark": f"%{MARK}%"})
        ]

    with (
        PostgresServer() as server,
        closing(Database(Settings.load(home=tmp_path, database_url=server.url))) as database,
    ):
        do_a_job(database)
        with database.connect() as connection:
            assert tables_that_remember()
            forget_jobs(connection)
            assert tables_that_remember() == []


def test_no_file_of_dbos_remembers_a_forgotten_job(tmp_path):
    def files_that_remember():
        return [
            file.name for file in tmp_path.glob("toolhost.db.jobs*") if MARK.encode() in file.read_bytes()
        ]

    with closing(
        Database(Settings.load(home=tmp_path, database_url=f"sqlite:///{tmp_path}/toolhost.db"))
    ) as database:
        do_a_job(database)
        assert files_that_remember()
        with database.connect() as connection:
            forget_jobs(connection)
    assert files_that_remember() == []
