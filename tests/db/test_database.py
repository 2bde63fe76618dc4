"""SQLite's one write lock, and its log."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest
from sqlalchemy import text

from tests.support.api import ECHO, new_key
from tests.support.scripts import store
from tests.support.waiting import wait_until
from toolhost.accounts.rate_limits import RateLimits
from toolhost.errors import RateLimitedError

pytestmark = pytest.mark.sqlite_only

NORMAL, FULL = 1, 2


@pytest.fixture
def database(host):
    return host.services.database


@contextmanager
def locked(database):
    with closing(sqlite3.connect(database.url.database)) as writer:
        writer.execute("BEGIN IMMEDIATE")
        yield


def test_reads_are_answered_while_many_writers_wait_for_the_lock(host, database):
    key, tool = new_key(host), store(host, ECHO)

    def write():
        with database.write():
            pass

    def read():
        return (
            host.services.keys.authenticate(key.key).id,
            host.tools.get("probe").id,
            host.services.keys.get(key.id).id,
        )

    with ThreadPoolExecutor(50) as threads, locked(database):
        run = threads.submit(host.run, "probe")
        writers = [threads.submit(write) for _ in range(40)]
        wait_until(lambda: database.engine.pool.checkedout() >= len(writers) and host.pool.idle)
        assert threads.submit(read).result(20) == (key.id, tool.id, key.id)
        assert not run.done()
    assert host.runs.get(run.result().id).status == "ok"
    host.services.keys.authenticate(key.key)
    assert host.services.keys.get(key.id).last_used_at


def test_a_commit_waits_for_the_disk_unless_it_says_otherwise(database):
    def level(**options):
        with database.write(**options) as session:
            return session.scalar(text("PRAGMA synchronous"))

    assert (level(), level(durable=False), level()) == (FULL, NORMAL, FULL)
    with database.transaction():
        assert level(durable=False) == FULL


def test_a_keys_rate_limit_holds_without_waiting_for_a_writer(host, database):
    def passes():
        try:
            host.services.rate_limits.hit_without_waiting("key", 4, 600)
        except RateLimitedError:
            return False
        return True

    assert passes()
    with locked(database):
        assert [passes(), passes()] == [True, True]
    assert passes()
    with locked(database):
        assert not passes()
    with pytest.raises(RateLimitedError):
        RateLimits(database).hit("key", 4, 600)
