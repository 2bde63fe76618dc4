"""Plain values that differ between sites, and the scripts that read them."""

import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime

from pydantic import BaseModel, Field
from sqlalchemy import Text, cast, delete, select
from sqlalchemy.orm import Session

from toolhost.db.database import Database
from toolhost.db.modules import LibraryRow, LibraryVersionRow
from toolhost.db.paging import PAGE_SIZE, Page, page_of
from toolhost.db.tools import ToolRow, ToolVersionRow
from toolhost.db.variables import VariableRow
from toolhost.errors import InvalidError, NotFoundError
from toolhost.text import clip, storable, without_comments

MAX_VALUE_LENGTH = 10_000
NAME = r"[A-Za-z_][A-Za-z0-9_.-]{0,99}"
_READ = re.compile(rf"""(?<![\w$])vars\s*\??\.\s*get\s*\(\s*(["'`])({NAME})\1\s*[,)]""")


class Variable(BaseModel):
    id: int
    name: str
    value: str
    updated_at: datetime
    used_by: list[str] = Field(description="Each tool_name and lib/NAME whose script reads it by name.")


def names_read_by(script: str) -> set[str]:
    """A name that the script works out as it runs is not found."""
    return {match[2] for match in _READ.finditer(without_comments(script))} if "vars" in script else set()


def how_to_set(name: str) -> str:
    return f"Set it on the Variables page, or with `toolhost var set {name} VALUE`."


class Variables:
    def __init__(self, database: Database) -> None:
        self._database = database

    def value_of(self, name: str) -> str:
        with self._database.read() as session:
            return _row(session, name).value

    def get(self, name: str) -> Variable:
        with self._database.read() as session:
            return _described(_row(session, name), _readers(session))

    def find(self, name: str) -> Variable | None:
        return None if self.missing([name]) else self.get(name)

    def missing(self, names: Iterable[str]) -> list[str]:
        """Those of `names` that are not set."""
        if not (wanted := set(names)):
            return []
        with self._database.read() as session:
            return sorted(wanted.difference(session.scalars(select(VariableRow.name))))

    def awaited(self) -> dict[str, list[str]]:
        """The names that stored scripts read and that are not set, each with its readers."""
        with self._database.read() as session:
            readers = _readers(session)
        return {name: readers[name] for name in self.missing(readers)}

    def list(self, *, after: str | None = None, limit: int = PAGE_SIZE) -> Page[Variable]:
        with self._database.read() as session:
            readers, query = _readers(session), select(VariableRow)
            return page_of(
                session,
                query,
                VariableRow.name,
                lambda row: _described(row, readers),
                after=after,
                limit=limit,
            )

    def set(self, name: str, value: str) -> Variable:
        _check_name(name)
        if len(value) > MAX_VALUE_LENGTH:
            raise InvalidError(f"A variable's value can have at most {MAX_VALUE_LENGTH:,} characters.")
        if storable(value) != value:
            raise InvalidError("A variable's value must be UTF-8 text, with no NUL character.")
        with self._database.write() as session:
            row = session.scalar(select(VariableRow).filter_by(name=name)) or VariableRow(name=name)
            row.value = value
            session.add(row)
            session.flush()
            return _described(row, _readers(session))

    def delete(self, name: str) -> None:
        with self._database.write() as session:
            session.execute(delete(VariableRow).filter_by(name=name))


def _check_name(name: str) -> None:
    if not re.fullmatch(NAME, name):
        raise InvalidError(
            f"{clip(name, 100)!r} cannot be a variable's name, which begins with a letter or _, "
            "and has at most 100 letters, digits, _, . and -."
        )


def _row(session: Session, name: str) -> VariableRow:
    _check_name(name)
    if (row := session.scalar(select(VariableRow).filter_by(name=name))) is None:
        raise NotFoundError(f"The variable {name} is not set. {how_to_set(name)}")
    return row


def _described(row: VariableRow, readers: dict[str, list[str]]) -> Variable:
    return Variable.model_validate({**vars(row), "used_by": readers.get(row.name, [])})


def _readers(session: Session) -> dict[str, list[str]]:
    # As text, since PostgreSQL's JSON operators refuse a document that holds a NUL anywhere.
    tools = (
        select(ToolRow.tool_name, ToolVersionRow.spec)
        .join_from(ToolRow, ToolVersionRow)
        .where(ToolVersionRow.number == ToolRow.version, cast(ToolVersionRow.spec, Text).contains("vars"))
        .order_by(ToolRow.tool_name)
    )
    libraries = (
        select("lib/" + LibraryRow.name, LibraryVersionRow.spec)
        .join_from(LibraryRow, LibraryVersionRow)
        .where(LibraryVersionRow.number == LibraryRow.version)
        .order_by(LibraryRow.name)
    )
    readers = defaultdict(list)
    for reader, spec in [*session.execute(tools), *session.execute(libraries)]:
        for name in names_read_by(spec["script"]):
            readers[name].append(reader)
    return dict(readers)
