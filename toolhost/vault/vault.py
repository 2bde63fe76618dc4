"""Named secrets, encrypted at rest, and the tool aliases that are bound to them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from pydantic import BaseModel
from sqlalchemy import bindparam, delete, select
from sqlalchemy.orm import Session

from toolhost.db.database import Database
from toolhost.db.paging import PAGE_SIZE, Page, page_of
from toolhost.db.secrets import (
    SecretBindingRow,
    SecretRow,
    bindings_of,
    find_secret,
    secret_row,
    unknown_secret,
)
from toolhost.db.tools import ToolRow, ToolVersionRow
from toolhost.errors import ConflictError, InvalidError, NotFoundError, SecretError
from toolhost.text import storable
from toolhost.vault.cipher import Cipher
from toolhost.vault.hosts import is_url_listed, normal_hosts, parse_host
from toolhost.vault.users import SecretUser, users_of

MAX_NAME_LENGTH = 100
MAX_VALUE_LENGTH = 10_000
MAX_HOSTS = 100

_SEALED = select(SecretRow.name, SecretRow.hosts, SecretRow.value)
_NAMED = _SEALED.where(SecretRow.name == bindparam("name"))
_BOUND = _SEALED.add_columns(SecretBindingRow.alias).where(
    SecretBindingRow.secret_id == SecretRow.id, SecretBindingRow.tool_id == bindparam("tool_id")
)


class Secret(BaseModel):
    """All that is ever shown of a secret."""

    id: int
    name: str
    hosts: tuple[str, ...]
    used_by: list[SecretUser] = []
    created_at: datetime
    updated_at: datetime


@dataclass(frozen=True)
class OpenSecret:
    name: str
    hosts: tuple[str, ...]
    value: str = field(repr=False)


@dataclass(frozen=True)
class ToolAlias:
    tool_id: int
    alias: str


class Vault:
    def __init__(self, database: Database, cipher: Cipher) -> None:
        self._database = database
        self._cipher = cipher
        self.listeners: list[Callable[[str], None]] = []
        """Told each value that is opened, so that the log can mask it."""

    def set(
        self,
        name: str,
        value: str | None,
        hosts: Sequence[str] | None = None,
        bind: Iterable[ToolAlias] = (),
        *,
        new: bool = False,
    ) -> Secret:
        """Creates or changes a secret and binds it, all or nothing. None keeps the value, or the hosts.

        With `new`, a name that is taken is refused.
        """
        name = name.strip()
        _check_text("Name", name, MAX_NAME_LENGTH)
        if value is not None:
            _check_text("Secret", value, MAX_VALUE_LENGTH)
        if hosts and len(hosts) > MAX_HOSTS:
            raise InvalidError(f"A secret can list at most {MAX_HOSTS} hosts.")
        with self._database.write() as session:
            row = secret_row(session, name) if value is None else find_secret(session, name)
            if row and new:
                raise ConflictError(f"A secret named {name} exists. Choose another name.")
            row = row or SecretRow(name=name, hosts=[])
            if value is not None:
                row.value = self._cipher.encrypt(value.encode(), session)
            if hosts is not None:
                row.hosts = list(normal_hosts(hosts))
            session.add(row)
            session.flush()
            for target in bind:
                _bind(session, target, row.id)
            return _described(session, row)

    def get(self, name: str) -> Secret:
        with self._database.read() as session:
            return _described(session, secret_row(session, name))

    def find(self, name: str) -> Secret | None:
        with self._database.read() as session:
            row = find_secret(session, name)
            return _described(session, row) if row else None

    def list(self, *, after: str | None = None, limit: int = PAGE_SIZE) -> Page[Secret]:
        with self._database.read() as session:
            page = page_of(session, select(SecretRow), SecretRow.name, _shown, after=after, limit=limit)
            users = users_of(session, [secret.id for secret in page.items])
        for secret in page.items:
            secret.used_by = users.get(secret.id, [])
        return page

    def delete(self, name: str) -> None:
        with self._database.write() as session:
            row = secret_row(session, name)
            if users := _described(session, row).used_by:
                raise ConflictError(f"The secret {name} is in use by: {', '.join(map(str, users))}.")
            session.delete(row)

    def value(self, name: str) -> str:
        """For a secret that is sent nowhere, such as one that checks signatures."""
        return self._open(name).value

    def value_for(self, name: str, url: str, user: str) -> str:
        """The value, for `user` (such as "the forum") to send to `url`, if the secret's hosts allow that."""
        secret = self._open(name)
        if secret.hosts and not is_url_listed(secret.hosts, url):
            raise SecretError(
                f"The secret '{name}' may go only to {', '.join(secret.hosts)}, "
                f"but {user} is at {parse_host(url)}. If it belongs there, add that host to the secret."
            )
        return secret.value

    def bind(self, tool_id: int, alias: str, secret_name: str) -> None:
        with self._database.write() as session:
            _bind(session, ToolAlias(tool_id, alias), secret_row(session, secret_name).id)

    def unbind(self, tool_id: int, alias: str) -> None:
        with self._database.write() as session:
            if (binding := session.get(SecretBindingRow, (tool_id, alias))) is None:
                raise NotFoundError(f"Credential alias `{alias}` is not bound.")
            session.delete(binding)

    def replace_bindings(self, tool_id: int, bindings: Mapping[str, str]) -> None:
        """`bindings` maps aliases to the names of secrets."""
        with self._database.write() as session:
            _replace_bindings(session, tool_id, bindings)

    def rebind_in(
        self, session: Session, tool_id: int, *, seen: Mapping[str, str], wanted: Mapping[str, str]
    ) -> None:
        """Inside the transaction that saves the tool. Bindings have no versions, so `seen` stands for one."""
        if wanted == seen:
            return
        if dict(session.execute(bindings_of(tool_id)).all()) not in (seen, wanted):
            raise ConflictError("Someone changed this tool's secret bindings while you were editing them.")
        _replace_bindings(session, tool_id, wanted)

    def bindings(self, tool_id: int) -> dict[str, str]:
        with self._database.connect() as connection:
            return dict(connection.execute(bindings_of(tool_id)).all())

    def open_bound(self, tool_id: int, aliases: Iterable[str]) -> dict[str, OpenSecret]:
        """By alias, in the order given. One that is not bound is left out."""
        bound = {alias: secret for *secret, alias in self._database.rows(_BOUND, {"tool_id": tool_id})}
        return {alias: self._opened(*bound[alias]) for alias in aliases if alias in bound}

    def open_all(self, names: Iterable[str]) -> dict[str, OpenSecret]:
        """By name. One that does not exist is left out."""
        with self._database.connect() as connection:
            rows = connection.execute(_SEALED.where(SecretRow.name.in_(names))).all()
        return {row.name: self._opened(*row) for row in rows}

    def _open(self, name: str) -> OpenSecret:
        if row := self._database.first_row(_NAMED, {"name": name}):
            return self._opened(*row)
        raise unknown_secret(name)

    def _opened(self, name: str, hosts: Sequence[str], sealed: bytes) -> OpenSecret:
        value = self._cipher.decrypt(sealed).decode()
        for listener in self.listeners:
            listener(value)
        return OpenSecret(name, tuple(hosts), value)


def _check_text(label: str, text: str, longest: int) -> None:
    if not text.strip():
        raise InvalidError(f"{label} can't be blank")
    if len(text) > longest:
        raise InvalidError(f"{label} is too long (maximum is {longest} characters)")
    if storable(text) != text:
        raise InvalidError(f"{label} must be UTF-8 text. Encode binary data as base64.")


def _shown(row: SecretRow) -> Secret:
    return Secret.model_validate(row, from_attributes=True)


def _described(session: Session, row: SecretRow) -> Secret:
    return _shown(row).model_copy(update={"used_by": users_of(session, [row.id]).get(row.id, [])})


def _replace_bindings(session: Session, tool_id: int, bindings: Mapping[str, str]) -> None:
    session.execute(delete(SecretBindingRow).filter_by(tool_id=tool_id))
    for alias, secret_name in bindings.items():
        _bind(session, ToolAlias(tool_id, alias), secret_row(session, secret_name).id)


def _bind(session: Session, target: ToolAlias, secret_id: int) -> None:
    # The lock keeps a save from dropping the alias meanwhile.
    if (tool := session.get(ToolRow, target.tool_id, with_for_update=True)) is None:
        raise NotFoundError("The tool no longer exists.")
    version = session.scalars(select(ToolVersionRow).filter_by(tool_id=tool.id, number=tool.version)).one()
    declared = [contract["alias"] for contract in version.spec.get("secret_contracts", [])]
    if target.alias not in declared:
        raise InvalidError(
            f"Credential alias `{target.alias}` is not declared for this tool. "
            f"{tool.tool_name} declares: {', '.join(declared) or 'none'}."
        )
    session.merge(SecretBindingRow(tool_id=tool.id, alias=target.alias, secret_id=secret_id))
