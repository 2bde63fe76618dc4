import subprocess
import sys
from datetime import timedelta

import pytest
from sqlalchemy import select

from toolhost.db.base import now
from toolhost.db.storage import StorageEntryRow, StorageSpaceRow
from toolhost.errors import LimitError
from toolhost.storage.service import MAX_BYTES, MAX_KEYS, Entry
from toolhost.vault.key_rotation import rotate_key


@pytest.fixture
def space(services):
    return services.storage.of(None, "probe")


def rows(services, kind):
    with services.database.read() as session:
        return session.scalars(select(kind)).all()


def test_neither_keys_nor_values_are_stored_in_clear(services, space):
    space.set("plain-key", Entry("plain-value", masked=("plain-secret",)))
    [row] = rows(services, StorageEntryRow)
    assert "plain" not in repr(vars(row))


def test_values_outlast_a_key_rotation(services, space):
    space.set("a", Entry([1]))
    assert sum(rotate_key(services.database, services.cipher)) == 2
    assert services.storage.of(None, "probe").get("a").value == [1]


def test_a_full_space_refuses_growth_and_keeps_what_it_has(space):
    large = Entry("x" * 999_000)
    space.set("small", Entry(1))
    for number in range(MAX_BYTES // len(large.content)):
        space.set(str(number), large)
    with pytest.raises(LimitError, match="storage is full"):
        space.set("small", large)
    assert space.get("small").value == 1
    space.set("0", large)
    space.delete("0")
    space.set("small", large)
    assert space.get("small") == large


def test_the_number_of_keys_is_limited(services, space):
    space.set("a", Entry(1))
    with services.database.write() as session:
        session.scalars(select(StorageSpaceRow)).one().key_count = MAX_KEYS
    space.set("a", Entry(2))
    with pytest.raises(LimitError, match="10,000 keys"):
        space.set("b", Entry(1))


def test_expired_values_are_dropped_and_give_their_room_back(services, space):
    space.set("old", Entry(1, now() - timedelta(seconds=1)))
    assert (space.get("old"), space.keys()) == (None, {})
    services.storage.drop_expired()
    [usage] = rows(services, StorageSpaceRow)
    assert (usage.key_count, usage.byte_count, rows(services, StorageEntryRow)) == (0, 0, [])


COUNTING = """
import sys
from concurrent.futures import ThreadPoolExecutor
from toolhost.services import Database, Services, Settings
from toolhost.storage.service import Entry
settings = Settings.load()
space = Services(settings, Database(settings)).storage.of(None, "probe")
print("ready", flush=True)
sys.stdin.read()
with ThreadPoolExecutor(4) as pool:
    print(*pool.map(lambda _: space.increment("n", 1, Entry(0)).value, range(40)))
"""


@pytest.mark.slow
def test_processes_that_count_together_never_get_the_same_number(space):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    command = [sys.executable, "-c", COUNTING]
    with subprocess.Popen(command, **pipes) as first, subprocess.Popen(command, **pipes) as second:
        assert first.stdout.readline() == second.stdout.readline() == "ready\n"
        first.stdin.close()
        second.stdin.close()
        numbers = first.stdout.read().split() + second.stdout.read().split()
    assert sorted(map(int, numbers)) == list(range(1, 81))
