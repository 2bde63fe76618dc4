"""The bytes of uploads, each under its SHA-1, in a folder or an object store."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import fsspec
from fsspec.implementations.local import LocalFileSystem

from toolhost.disk import write_atomically
from toolhost.errors import InvalidError, UnavailableError
from toolhost.settings import Settings

WAIT_SECONDS = 60.0

_SHA1 = re.compile("[0-9a-f]{40}")


class FileStore:
    def __init__(self, settings: Settings) -> None:
        url = settings.uploads_url or str(settings.home / "uploads")
        try:
            # Other nodes write here too, so a remembered listing would be wrong.
            self._system, self._root = fsspec.url_to_fs(url, use_listings_cache=False)
        except (ImportError, ValueError) as error:
            raise InvalidError(f"TOOLHOST_UPLOADS_URL cannot be used: {error}") from error

    def put(self, data: bytes, seconds: float = WAIT_SECONDS) -> None:
        """A reader finds the whole file or none, whenever this process dies."""
        path = self._path(hashlib.sha1(data).hexdigest())
        with _translated_errors("store the file"):
            if isinstance(self._system, LocalFileSystem):
                # fsspec's own transactions neither sync nor keep their temporary file on the same disk.
                write_atomically(Path(path), data)
            else:
                self._system.pipe_file(path, data, timeout=seconds)

    def get(self, sha1: str, seconds: float = WAIT_SECONDS) -> bytes:
        with _translated_errors("read the file"):
            data: bytes = self._system.cat_file(self._path(sha1), timeout=seconds)
            return data

    def has(self, sha1: str, seconds: float = WAIT_SECONDS) -> bool:
        with _translated_errors("look for the file"):
            return bool(self._system.exists(self._path(sha1), timeout=seconds))

    def find(self, sha1: str) -> bytes | None:
        with _translated_errors("read the file"), suppress(FileNotFoundError):
            data: bytes = self._system.cat_file(self._path(sha1), timeout=WAIT_SECONDS)
            return data
        return None

    def remove(self, sha1: str) -> None:
        with _translated_errors(f"delete the file {sha1}"), suppress(FileNotFoundError):
            self._system.rm_file(self._path(sha1))

    def walk(self) -> Iterator[tuple[str, bytes]]:
        """Every file with its SHA-1, one at a time. `put` brings one back."""
        with _translated_errors("list its files"):
            names = [path.rpartition("/")[2] for path in self._system.find(self._root)]
        return self.read_each(filter(_SHA1.fullmatch, names))

    def read_each(self, sha1s: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """Those of them that are there."""
        return ((sha1, data) for sha1 in sha1s if (data := self.find(sha1)) is not None)

    def _path(self, sha1: str) -> str:
        return f"{self._root.rstrip('/')}/{sha1[:2]}/{sha1}"


@contextmanager
def _translated_errors(action: str) -> Iterator[None]:
    try:
        yield
    # Each of fsspec's backends lets its own client's errors through.
    except Exception as error:
        reason = getattr(error, "strerror", None) or str(error) or type(error).__name__
        raise UnavailableError(f"The upload store could not {action}: {reason}") from error
