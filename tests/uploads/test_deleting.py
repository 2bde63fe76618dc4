from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy import update

from tests.support.scripts import cli
from toolhost import Context
from toolhost.db import leases
from toolhost.db.base import now
from toolhost.db.uploads import UploadRow
from toolhost.errors import NotFoundError, UnavailableError
from toolhost.uploads import NewFile


@pytest.fixture
def uploads(services):
    return services.uploads


def add(uploads, username="ann", data=b"shared"):
    return uploads.create(NewFile("a.txt", data), Context(username=username))


def contents(uploads):
    return sorted(data for _, data in uploads.files.walk())


def grow_old(services):
    with services.database.write() as session:
        session.execute(update(UploadRow).values(created_at=now() - timedelta(days=10)))


def test_a_shared_file_goes_with_its_last_record(uploads):
    anns, bobs = add(uploads), add(uploads, "bob")
    assert uploads.delete(anns.id) == 1
    assert uploads.read(anns.id, Context(username="ann")) is None
    assert uploads.read(bobs.id, Context(username="bob")) == b"shared"
    uploads.delete(bobs.id)
    assert (uploads.stored(bobs.short_url), contents(uploads)) == (None, [])


@pytest.mark.parametrize("kind", ["url", "short_url"])
def test_a_link_deletes_every_record_of_its_file(uploads, kind):
    add(uploads), add(uploads, data=b"other")
    assert uploads.delete(getattr(add(uploads, "bob"), kind)) == 2
    assert contents(uploads) == [b"other"]


@pytest.mark.parametrize("reference", [10**14, 10**30, "", "upload://abc.txt", "../toolhost.db"])
def test_an_unknown_upload_is_named(uploads, reference):
    add(uploads)
    with pytest.raises(NotFoundError, match="There is no upload"):
        uploads.delete(reference)


def test_age_counts_from_the_latest_upload(services, uploads):
    add(uploads), add(uploads, "bob"), add(uploads, data=b"old")
    grow_old(services)
    again = add(uploads)
    assert uploads.delete_before(now() - timedelta(days=1)) == 2
    assert ([one.id for one in uploads.list().items], contents(uploads)) == ([again.id], [b"shared"])


def test_an_upload_waits_for_the_removal_of_its_bytes_so_a_crash_then_loses_nothing(
    services, uploads, monkeypatch
):
    first, remove, racing = add(uploads), uploads.files.remove, []

    def remove_and_die(sha1):
        with pytest.raises(UnavailableError, match="being deleted"):
            uploads.create(NewFile("a.txt", b"shared"), Context(username="eve"), seconds=0.1)
        racing.append(threads.submit(add, uploads, "bob"))
        remove(sha1)
        # A process that is killed releases nothing.
        monkeypatch.setattr(leases.Lease, "release", lambda *_: None)
        raise SystemExit

    monkeypatch.setattr(uploads.files, "remove", remove_and_die)
    with ThreadPoolExecutor() as threads:
        with pytest.raises(SystemExit):
            uploads.delete(first.id)
        with services.database.write() as session:
            session.execute(update(leases.LeaseRow).values(ends_at=now()))
    uploads.removals.catch_up(lambda: None)
    assert uploads.read(racing[0].result().id, Context(username="bob")) == b"shared"


def test_a_deletion_that_is_rolled_back_leaves_the_file(services, uploads):
    upload = add(uploads)
    with pytest.raises(ZeroDivisionError), services.database.transaction():
        uploads.delete(upload.id)
        _ = 1 / 0
    assert uploads.stored(upload.short_url).data == b"shared"


def test_a_deletion_during_an_upload_leaves_it_its_file(uploads, monkeypatch):
    first, put = add(uploads), uploads.files.put

    def put_and_lose(*arguments):
        monkeypatch.setattr(uploads.files, "put", put)
        put(*arguments)
        uploads.delete(first.id)

    monkeypatch.setattr(uploads.files, "put", put_and_lose)
    assert uploads.stored(add(uploads, "bob").short_url).data == b"shared"


@pytest.mark.parametrize("failure", [UnavailableError, SystemExit])
@pytest.mark.parametrize("by_hand", [True, False])
def test_a_deletion_that_was_refused_or_cut_off_is_finished_later(uploads, monkeypatch, failure, by_hand):
    def fail(_sha1):
        raise failure("No")

    upload, _ = add(uploads), add(uploads, "bob")
    with monkeypatch.context() as patch, pytest.raises(failure):
        patch.setattr(uploads.files, "remove", fail)
        uploads.delete(upload.short_url)
    assert (uploads.stored(upload.short_url), contents(uploads)) == (None, [b"shared"])
    uploads.delete(upload.short_url) if by_hand else uploads.removals.catch_up(lambda: None)
    assert contents(uploads) == []


@pytest.mark.slow
def test_the_command_lists_and_deletes(services, uploads):
    add(uploads, data=b"old")
    grow_old(services)
    new = add(uploads)
    assert cli("upload", "delete").returncode == 2
    assert cli("upload", "delete", "--older-than", 9).stdout == "Deleted 1 upload.\n"
    assert cli("upload", "list").stdout.splitlines()[1].split()[:3] == [str(new.id), "a.txt", "ann"]
    assert (cli("upload", "delete", new.id).returncode, contents(uploads)) == (0, [])
