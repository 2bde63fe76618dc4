"""The file: a ZIP of manifest.json, tables/<name>.jsonl and uploads/<sha1>.

Every later release must read what this one writes.
"""

import json
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any, Literal
from zipfile import ZIP_STORED, BadZipFile, ZipFile

from pydantic import BaseModel

from toolhost.errors import InvalidError

_MANIFEST = "manifest.json"
_UPLOADS = "uploads/"
_ZIP_START = b"PK\x03\x04"


class TableEntry(BaseModel):
    columns: list[str]
    """A row is one line: a JSON array of these, with bytes in base64 and times in ISO format."""
    rows: int
    last_id: int | None
    """The highest id ever given out. Records outlive what they name, so no id may be used again."""


class Manifest(BaseModel):
    format: Literal["toolhost backup 1"]
    revision: str
    """The migration whose tables these are."""
    created_at: datetime
    key_fingerprints: list[str]
    tables: dict[str, TableEntry]


class ArchiveWriter:
    def __init__(self, archive: ZipFile) -> None:
        self._zip = archive

    def add_table(self, name: str, rows: Iterable[Sequence[object]]) -> int:
        count = 0
        with self._zip.open(_table_entry(name), "w", force_zip64=True) as entry:
            for row in rows:
                entry.write(f"{json.dumps(row, separators=(',', ':'))}\n".encode())
                count += 1
        return count

    def add_upload(self, sha1: str, data: bytes) -> None:
        self._zip.writestr(_UPLOADS + sha1, data, ZIP_STORED)

    def add_manifest(self, manifest: Manifest) -> None:
        self._zip.writestr(_MANIFEST, manifest.model_dump_json(indent=2))


class ArchiveReader:
    """Each entry's checksum is tested as its end is read."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            with path.open("rb") as file:
                is_zip = file.read(len(_ZIP_START)) == _ZIP_START
        except OSError as error:
            raise InvalidError(f"{path} cannot be read: {error.strerror}.") from None
        foreign = InvalidError(f"{path} is not a toolhost backup.")
        if not is_zip:
            raise foreign
        with self._intact():
            self._zip = ZipFile(path)
        try:
            with self._intact():
                text = self._zip.read(_MANIFEST) if _MANIFEST in self._zip.namelist() else b""
            self.manifest = Manifest.model_validate_json(text)
        except (ValueError, InvalidError) as error:
            self.close()
            raise (error if isinstance(error, InvalidError) else foreign) from None

    def rows(self, table: str) -> Iterator[tuple[list[Any], int]]:
        """Each row, with its length in the file."""
        with self._intact(), self._zip.open(_table_entry(table)) as entry:
            for line in entry:
                yield json.loads(line), len(line)

    def uploads(self) -> Iterator[bytes]:
        with self._intact():
            for name in self._zip.namelist():
                if name.startswith(_UPLOADS):
                    yield self._zip.read(name)

    def damaged(self, how: object) -> InvalidError:
        return InvalidError(f"{self._path} is damaged or cut short ({how}). Nothing was restored.")

    def close(self) -> None:
        self._zip.close()

    @contextmanager
    def _intact(self) -> Iterator[None]:
        try:
            yield
        except (BadZipFile, zlib.error, EOFError, KeyError, ValueError, OSError, RuntimeError) as error:
            raise self.damaged(error) from None


def _table_entry(name: str) -> str:
    return f"tables/{name}.jsonl"
