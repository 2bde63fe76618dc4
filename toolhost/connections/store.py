"""Stored connections, and the tool aliases that are bound to them. Nothing here needs the secret key."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, bindparam, delete, select
from sqlalchemy.orm import Session

from toolhost.connections.kinds import AnySpec, kind_named
from toolhost.connections.spec import ConnectionSpec
from toolhost.db.base import is_id
from toolhost.db.connections import SHARED, ConnectionBindingRow, ConnectionRow, ConnectionTokenRow
from toolhost.db.database import Database
from toolhost.db.paging import PAGE_SIZE, Page, page_of
from toolhost.db.secrets import SecretRow, secret_row
from toolhost.db.tools import ToolRow, ToolVersionRow
from toolhost.errors import ConflictError, InvalidError, NotFoundError
from toolhost.text import clip

Status = Literal["ready", "not_connected", "revoked"]

_row, _token, _binding = ConnectionRow, ConnectionTokenRow, ConnectionBindingRow
_CONNECTIONS = (
    select(_row.id, _row.name, _row.kind, _row.settings, _row.updated_at)
    .add_columns(SecretRow.name, _token.value.is_not(None), _token.refusal)
    .outerjoin_from(_row, SecretRow)
    .outerjoin(_token, (_token.connection_id == _row.id) & (_token.holder == bindparam("holder", SHARED)))
)
_BOUND = _CONNECTIONS.join(_binding, _binding.connection_id == _row.id).where(
    _binding.tool_id == bindparam("tool_id"), _binding.alias == bindparam("alias")
)


class Connection(BaseModel):
    id: int
    spec: AnySpec
    status: Status = Field(description="Unless it is `ready`, an admin must connect it in the panel.")
    refusal: str | None = Field(description="What the provider last said when it refused a token.")
    updated_at: datetime

    @property
    def name(self) -> str:
        return self.spec.name


class BoundAlias(BaseModel):
    tool_id: int
    tool_name: str
    alias: str

    def __str__(self) -> str:
        return f"{self.tool_name}:{self.alias}"


class ConnectionRecord(Connection):
    used_by: list[BoundAlias]


class ConnectionStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def find(self, name: str) -> ConnectionRecord | None:
        return next(iter(self._records(ConnectionRow.name == name)), None)

    def get(self, name: str) -> ConnectionRecord:
        if found := self.find(name):
            return found
        raise _unknown(name)

    def get_by_id(self, connection_id: int) -> ConnectionRecord:
        if is_id(connection_id) and (found := self._records(ConnectionRow.id == connection_id)):
            return found[0]
        raise NotFoundError(f"No connection has the id {connection_id}.")

    def bound_to(self, tool_id: int, alias: str) -> Connection | None:
        row = self._database.first_row(_BOUND, {"tool_id": tool_id, "alias": alias, "holder": SHARED})
        return _connection_of(row) if row else None

    def named(self, names: Collection[str]) -> dict[str, Connection]:
        """Without their users. One that does not exist is left out."""
        with self._database.read() as session:
            return {each.name: each for each in _connections(session, ConnectionRow.name.in_(names))}

    def list(self, *, after: str | None = None, limit: int = PAGE_SIZE) -> Page[ConnectionRecord]:
        with self._database.read() as session:
            query, key = select(ConnectionRow), ConnectionRow.name
            ids = page_of(session, query, key, lambda row: row.id, after=after, limit=limit)
        return Page(items=[*self._records(ConnectionRow.id.in_(ids.items))], next=ids.next)

    def save(self, spec: ConnectionSpec, connection_id: int | None = None) -> ConnectionRecord:
        """Creates a connection, or with `connection_id` changes one."""
        with self._database.write() as session:
            if (other := self.find(spec.name)) and other.id != connection_id:
                raise ConflictError(f"A connection named {spec.name} exists. Choose another name.")
            row = ConnectionRow(kind=spec.kind)
            if connection_id is not None:
                before = self.get_by_id(connection_id).spec
                if before.kind != spec.kind:
                    raise InvalidError("A connection's kind cannot change. Add another, and bind that.")
                if before.grant_terms != spec.grant_terms:
                    session.execute(delete(ConnectionTokenRow).filter_by(connection_id=connection_id))
                row = session.get_one(ConnectionRow, connection_id)
            row.name, row.secret_id = spec.name, secret_row(session, spec.secret).id if spec.secret else None
            row.settings = spec.model_dump(mode="json", exclude={"name", "kind", "secret"})
            session.add(row)
            session.flush()
            connection_id = row.id
        return self.get_by_id(connection_id)

    def delete(self, name: str) -> None:
        with self._database.write() as session:
            connection = self.get(name)
            if connection.used_by:
                users = ", ".join(map(str, connection.used_by))
                raise ConflictError(f"The connection {name} is in use by: {users}. Unbind it first.")
            session.execute(delete(ConnectionRow).filter_by(id=connection.id))

    def bindings(self, tool_id: int) -> dict[str, str]:
        """The names of connections, by alias."""
        return self.bindings_of([tool_id]).get(tool_id, {})

    def bindings_of(self, tool_ids: Collection[int]) -> dict[int, dict[str, str]]:
        bound = ConnectionBindingRow
        query = select(bound.tool_id, bound.alias, ConnectionRow.name).join_from(bound, ConnectionRow)
        found: dict[int, dict[str, str]] = defaultdict(dict)
        with self._database.read() as session:
            for tool_id, alias, name in session.execute(query.where(bound.tool_id.in_(tool_ids))):
                found[tool_id][alias] = name
        return found

    def unready(self, declared: Mapping[int, Sequence[str]]) -> dict[int, dict[str, Connection | None]]:
        """Of the aliases that tools declare, those that a call cannot use. None is one that is not bound."""
        bindings = self.bindings_of(declared)
        found = self.named({name for bound in bindings.values() for name in bound.values()})
        unready: dict[int, dict[str, Connection | None]] = defaultdict(dict)
        for tool_id, aliases in declared.items():
            for alias in aliases:
                connection = found.get(bindings[tool_id].get(alias, ""))
                if connection is None or connection.status != "ready":
                    unready[tool_id][alias] = connection
        return unready

    def replace_bindings(self, tool_id: int, bindings: Mapping[str, str]) -> None:
        with self._database.write() as session:
            # The lock keeps a save from dropping an alias meanwhile.
            if (tool := session.get(ToolRow, tool_id, with_for_update=True)) is None:
                raise NotFoundError("The tool no longer exists.")
            current = select(ToolVersionRow.spec).filter_by(tool_id=tool_id, number=tool.version)
            declared = session.scalars(current).one().get("connections", [])
            session.execute(delete(ConnectionBindingRow).filter_by(tool_id=tool_id))
            connections = self.named(list(bindings.values()))
            for alias, name in bindings.items():
                if alias not in declared:
                    raise InvalidError(
                        f"{tool.tool_name} does not declare the connection alias `{alias}`. "
                        f"It declares: {', '.join(declared) or 'none'}."
                    )
                if name not in connections:
                    raise _unknown(name)
                session.add(
                    ConnectionBindingRow(tool_id=tool_id, alias=alias, connection_id=connections[name].id)
                )
            session.flush()

    def _records(self, condition: ColumnElement[bool]) -> Sequence[ConnectionRecord]:
        bound = ConnectionBindingRow
        query = select(bound, ToolRow.tool_name).join_from(bound, ToolRow).join_from(bound, ConnectionRow)
        users = defaultdict(list)
        with self._database.read() as session:
            for row, name in session.execute(query.where(condition).order_by(ToolRow.tool_name, bound.alias)):
                users[row.connection_id].append(
                    BoundAlias(tool_id=row.tool_id, tool_name=name, alias=row.alias)
                )
            found = _connections(session, condition)
        return [ConnectionRecord(**dict(each), used_by=users[each.id]) for each in found]


def _connections(session: Session, condition: ColumnElement[bool]) -> list[Connection]:
    query = _CONNECTIONS.where(condition).order_by(ConnectionRow.name)
    return [_connection_of(row) for row in session.execute(query)]


def _connection_of(row: Sequence[Any]) -> Connection:
    connection_id, name, kind, settings, updated_at, secret, has_token, refusal = row
    spec = kind_named(kind).model_validate({**settings, "name": name, "secret": secret})
    status: Status = "ready"
    if spec.needs_consent and not spec.is_personal and (refusal or not has_token):
        status = "revoked" if refusal else "not_connected"
    fields = {"id": connection_id, "spec": spec, "status": status, "refusal": refusal}
    return Connection.model_validate(fields | {"updated_at": updated_at})


def _unknown(name: str) -> NotFoundError:
    return NotFoundError(
        f"There is no connection named {clip(name, 100)!r}. "
        "Add it on the Connections page, or with `toolhost connection add`."
    )
