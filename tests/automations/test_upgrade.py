"""The first release did not say which site an automation's categories were on."""

import os
from contextlib import ExitStack, closing

import pytest
from sqlalchemy import MetaData, select

from tests.support.postgres import new_database
from toolhost.db.automations import AutomationRow
from toolhost.db.base import now
from toolhost.db.database import Database
from toolhost.db.schema import migrate, upgrade
from toolhost.settings import Settings

SITE = "https://forum.example.com"


@pytest.fixture
def settings(home, tmp_path):
    """`home` has these tests chosen for PostgreSQL too."""
    with ExitStack() as stack:
        server = os.environ.get("TEST_POSTGRES_URL")
        url = stack.enter_context(new_database(server)) if server else f"sqlite:///{tmp_path}/old.db"
        yield Settings.load(home=tmp_path, database_url=url)


def test_they_are_taken_to_be_on_the_connected_site(settings):
    named = {"id": 1, "name": "a"}
    tool = {
        "tool_name": "a",
        "summary": "",
        "keywords": "",
        "version": 1,
        "created_at": now(),
        "updated_at": now(),
    }
    automation = {"tool_id": 1, "params": {}, "trigger": "post_created", "time_zone": "UTC"}
    categories = {"categories": ["General"], "category_ids": [4]}
    with closing(Database(settings)) as database:
        with database.engine.begin() as connection:
            upgrade(connection, "0003")
            (old := MetaData()).reflect(connection, only=["site", "tools", "automations"])
            connection.execute(old.tables["site"].update().values(forum_url=SITE))
            connection.execute(old.tables["tools"].insert().values(**named, **tool, enabled=True))
            connection.execute(
                old.tables["automations"].insert().values(**named, **automation, **categories, enabled=True)
            )
        migrate(database)
        with database.read() as session:
            assert session.execute(select(AutomationRow.category_ids, AutomationRow.forum_url)).one() == (
                [4],
                SITE,
            )
