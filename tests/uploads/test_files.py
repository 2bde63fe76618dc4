import hashlib
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.s3 import BUCKET, s3_server
from toolhost.errors import InvalidError, UnavailableError
from toolhost.settings import Settings
from toolhost.uploads.files import FileStore


def sha1(data):
    return hashlib.sha1(data).hexdigest()


def python(code, **environment):
    done = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_walking_one_store_fills_another(tmp_path):
    first, second = (FileStore(Settings.load(home=tmp_path / name)) for name in "ab")
    assert list(first.walk()) == []
    for data in (b"one", b"two", b"one"):
        first.put(data)
    (tmp_path / "a/uploads/left-by-a-crash.partial").write_bytes(b"tw")
    for _, data in first.walk():
        second.put(data)
    assert dict(second.walk()) == {sha1(b"one"): b"one", sha1(b"two"): b"two"}


def test_a_reader_never_finds_half_a_file(home):
    files, data = FileStore(Settings.load()), os.urandom(1_000_000)
    files.put(data)
    with ThreadPoolExecutor(4) as pool:
        writes = [pool.submit(files.put, data) for _ in range(12)]
        while not all(write.done() for write in writes):
            assert files.get(sha1(data)) == data
    assert [write.exception() for write in writes] == [None] * 12


@pytest.mark.slow
def test_a_write_that_runs_out_of_room_says_so_and_leaves_nothing(home):
    said = python("""
import resource
from toolhost.uploads.files import FileStore, Settings, UnavailableError
files = FileStore(Settings.load())
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
try:
    files.put(bytes(5000))
except UnavailableError as error:
    print(error)
""")
    assert said == "The upload store could not store the file: File too large"
    assert not [path for path in (home / "uploads").rglob("*") if path.is_file()]


def test_a_lost_file_is_reported(home):
    with pytest.raises(UnavailableError, match="could not read the file: No such file"):
        FileStore(Settings.load()).get(sha1(b"gone"))


def test_an_unknown_kind_of_store_names_the_setting(home):
    with pytest.raises(InvalidError, match="TOOLHOST_UPLOADS_URL"):
        FileStore(Settings.load(uploads_url="floppy://a"))


@pytest.mark.slow
def test_two_processes_share_an_s3_bucket(home, tmp_path):
    opening = """
from toolhost.uploads.files import FileStore, Settings
files = FileStore(Settings.load())
"""
    with s3_server(tmp_path) as environment:
        environment["TOOLHOST_UPLOADS_URL"] = f"s3://{BUCKET}/site"
        assert python(opening + "print(list(files.walk())); files.put(b'one')", **environment) == "[]"
        assert python(opening + "print(list(files.walk()))", **environment) == str([(sha1(b"one"), b"one")])
        removal = f"it = {sha1(b'one')!r}; had = files.has(it); files.remove(it); files.remove(it)"
        said = python(f"{opening}{removal}; print(had, files.has(it), files.find(it))", **environment)
        assert said == "True False None"
    assert not (home / "uploads").exists()
