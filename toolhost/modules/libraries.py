"""Code that tools share, imported as lib/NAME. Every save is a version that never changes."""

import re
from datetime import datetime
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from sqlalchemy import select
from sqlalchemy.orm import Session, defer

from toolhost.db.base import is_id, row_by_id
from toolhost.db.database import Database
from toolhost.db.modules import LibraryRow, LibraryVersionRow
from toolhost.db.paging import PAGE_SIZE, Page, page_of
from toolhost.db.versions import VersionListing, refuse_outdated_edit
from toolhost.errors import ConflictError, NotFoundError
from toolhost.modules.packages.store import Packages
from toolhost.modules.program import LIBRARY_PREFIX, MAX_SCRIPT_CHARACTERS, Compiled, Module
from toolhost.modules.uses import begin_change, refuse_if_used
from toolhost.text import clip

# In lower case, as a library is a file in a project's folder, where case may not count.
_NAME = r"^[a-z0-9][a-z0-9_-]*$"


def _checked_name(name: str) -> str:
    if not re.fullmatch(_NAME, name):
        raise ValueError(
            "must have only lower-case letters, digits, _ and -, and begin with a letter or digit"
        )
    return name


class LibrarySpec(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: Annotated[
        str, Field(max_length=64, json_schema_extra={"pattern": _NAME}), AfterValidator(_checked_name)
    ]
    description: Annotated[str, Field(max_length=1000)] = ""
    script: Annotated[str, Field(min_length=1, max_length=MAX_SCRIPT_CHARACTERS)]

    @property
    def specifier(self) -> str:
        return LIBRARY_PREFIX + self.name


class Library(BaseModel):
    id: int
    version: int
    spec: LibrarySpec


class LibraryListing(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: int
    name: str
    description: str
    version: int
    updated_at: datetime


class LibraryVersion(VersionListing):
    spec: LibrarySpec


class Libraries:
    def __init__(self, database: Database, packages: Packages) -> None:
        self._database = database
        self._packages = packages

    def get(self, name: str) -> Library:
        with self._database.read() as session:
            return _library(_current(session, name))

    def get_by_id(self, library_id: int) -> Library:
        with self._database.read() as session:
            return _library(_version(session, library_id, _row(session, library_id).version))

    def module(self, name: str) -> Module:
        with self._database.read() as session:
            row = _current(session, name)
            spec = LibrarySpec.model_validate(row.spec)
            return module_of(spec, Compiled.from_stored(spec.script, row.compiled), str(row.number))

    def list(self, *, after: str | None = None, limit: int = PAGE_SIZE) -> Page[LibraryListing]:
        """By name."""
        with self._database.read() as session:
            shape = LibraryListing.model_validate
            return page_of(session, select(LibraryRow), LibraryRow.name, shape, after=after, limit=limit)

    def versions(
        self, library_id: int, *, after: str | None = None, limit: int = PAGE_SIZE
    ) -> Page[VersionListing]:
        """Newest first."""
        light = defer(LibraryVersionRow.spec), defer(LibraryVersionRow.compiled)
        query = select(LibraryVersionRow).options(*light).filter_by(library_id=library_id)
        key, shape = LibraryVersionRow.number, VersionListing.model_validate
        with self._database.read() as session:
            return page_of(session, query, key, shape, after=after, limit=limit, descending=True)

    def version(self, library_id: int, number: int) -> LibraryVersion:
        with self._database.read() as session:
            return LibraryVersion.model_validate(_version(session, library_id, number))

    def save(
        self,
        spec: LibrarySpec,
        compiled: Compiled,
        *,
        author: str,
        library_id: int | None = None,
        base_version: int | None = None,
    ) -> Library:
        """Creates a library, or with `library_id` updates one. `base_version` is the one that was edited."""
        with self._database.write() as session:
            begin_change(session)
            row = LibraryRow(version=0) if library_id is None else _row(session, library_id)
            if library_id is not None:
                current = LibraryVersion.model_validate(_version(session, library_id, row.version))
                if current.spec == spec:
                    return Library(id=row.id, version=row.version, spec=spec)
                refuse_outdated_edit(current.spec.specifier, current, base_version)
                if row.name != spec.name:
                    refuse_if_used(session, current.spec.specifier, "renamed")
            if session.scalar(select(LibraryRow.id).filter_by(name=spec.name)) not in (None, library_id):
                raise ConflictError(f"The library {spec.specifier} already exists.")
            row.name, row.description, row.imports = spec.name, spec.description, compiled.origins
            row.version += 1
            self._packages.keep_starters(session, compiled.origins)
            session.add(row)
            session.flush()
            stored = {"spec": spec.model_dump(), "compiled": compiled.stored()}
            session.add(LibraryVersionRow(library_id=row.id, number=row.version, author=author, **stored))
            return Library(id=row.id, version=row.version, spec=spec)

    def delete(self, library_id: int) -> None:
        with self._database.write() as session:
            begin_change(session)
            row = _row(session, library_id)
            refuse_if_used(session, LIBRARY_PREFIX + row.name, "deleted")
            session.delete(row)


def module_of(spec: LibrarySpec, compiled: Compiled, version: str) -> Module:
    name, code = spec.specifier, compiled.code or ""
    return Module(name, code, compiled.imports, name, version, spec.script, exports=compiled.exports)


def _library(row: LibraryVersionRow) -> Library:
    return Library(id=row.library_id, version=row.number, spec=LibrarySpec.model_validate(row.spec))


def _row(session: Session, library_id: int) -> LibraryRow:
    row = row_by_id(session, LibraryRow, library_id)
    if row is None:
        raise NotFoundError(f"No library has the id {library_id}.")
    return row


def _current(session: Session, name: str) -> LibraryVersionRow:
    is_current = LibraryVersionRow.number == LibraryRow.version
    row = session.scalar(
        select(LibraryVersionRow).join(LibraryRow).where(LibraryRow.name == name, is_current)
    )
    if row is None:
        raise NotFoundError(f"There is no library {LIBRARY_PREFIX}{clip(name, 100)}.")
    return row


def _version(session: Session, library_id: int, number: int) -> LibraryVersionRow:
    query = select(LibraryVersionRow).filter_by(library_id=library_id, number=number)
    row = session.scalar(query) if is_id(library_id) and is_id(number) else None
    if row is None:
        raise NotFoundError(f"The library has no version {number}.")
    return row
