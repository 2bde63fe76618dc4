"""Connections, and the aliases that are bound to them."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from toolhost.accounts.caller import Caller
from toolhost.admin.audit import Audit, Fields, audited, auditing_failure, require_admin
from toolhost.admin.conflicts import digest, refuse_outdated
from toolhost.admin.tools import Bindings, audit_bindings, refuse_changed_bindings
from toolhost.connections.personal import holder_for
from toolhost.connections.service import Tested
from toolhost.connections.spec import ConnectionSpec
from toolhost.connections.sql.catalog import Tables
from toolhost.connections.sql.spec import SqlSpec
from toolhost.connections.store import Connection, ConnectionRecord
from toolhost.context import Context
from toolhost.errors import InvalidError, NotFoundError
from toolhost.host import Toolhost
from toolhost.text import clip
from toolhost.vault.vault import ToolAlias

if TYPE_CHECKING:
    from toolhost.connections.consent import PendingConsent
    from toolhost.connections.tokens import Token


def version(connection: Connection) -> str:
    return digest({"id": connection.id, **_fields(connection)})


def create(
    host: Toolhost, caller: Caller, spec: ConnectionSpec, targets: Sequence[ToolAlias] = ()
) -> ConnectionRecord:
    store = host.services.connection_store
    _check_database(host, caller, spec)
    with audited(host, caller) as audit:
        connection = store.save(spec)
        audit.change("connection.create", connection.name, {}, _fields(connection))
        bind(host, caller, connection.name, targets)
        return store.get(connection.name)


def save(
    host: Toolhost, caller: Caller, name: str, spec: ConnectionSpec, *, base_version: str | None = None
) -> ConnectionRecord:
    """`name` is the one that it has now."""
    store = host.services.connection_store
    _check_database(host, caller, spec)
    with audited(host, caller) as audit:
        before = _as_seen(host, audit, name, base_version)
        after = store.save(spec, before.id)
        audit.change("connection.save", after.name, _fields(before), _fields(after))
        return after


def delete(host: Toolhost, caller: Caller, name: str, *, base_version: str | None = None) -> None:
    store = host.services.connection_store
    with audited(host, caller) as audit:
        connection = _as_seen(host, audit, name, base_version)
        store.delete(name)
        audit.change("connection.delete", name, _fields(connection), {})


def test(host: Toolhost, caller: Caller, name: str) -> Tested:
    require_admin(caller)
    services, connection = host.services, host.services.connection_store.get(name)
    # A personal one is tried with the admin's own account.
    result = services.connections.test(
        connection, holder_for(connection, caller, Context(), services.people.find)
    )
    with audited(host, caller) as audit:
        audit.event("connection.test" if result.ok else "connection.test_failed", name, result.message)
    return result


def connect(host: Toolhost, caller: Caller, pending: "PendingConsent", answer: Mapping[str, str]) -> "Token":
    """Finishes an admin's sign-in at the provider. `answer` is the query that the browser came back with."""
    from toolhost.connections.consent import refuse_changed

    store, service = host.services.connection_store, host.services.connections
    connection, tokens = store.get_by_id(pending.connection_id), service.tokens
    if connection.spec.is_personal:
        raise InvalidError(f"{connection.name} is personal: each person connects it on the chat page.")
    with auditing_failure(host, caller, "connection.connect_failed", connection.name):
        token = service.consents.finish(connection, pending, answer)
    with audited(host, caller) as audit:
        refuse_changed(store.get_by_id(connection.id), pending)
        tokens.keep(connection, token)
        audit.event("connection.connect", connection.name)
    return token


def disconnect(host: Toolhost, caller: Caller, name: str, person: str | None = None) -> ConnectionRecord:
    """Forgets all of its tokens, or those of one person, such as member:7. The provider is not told."""
    store, accounts = host.services.connection_store, host.services.personal_accounts
    with audited(host, caller) as audit:
        if not accounts.forget(connection_id=store.get(name).id, holder=person) and person is not None:
            raise NotFoundError(f"{clip(person, 100)!r} has not connected an account for {name}.")
        audit.event("connection.disconnect", name, f"The account of {person}." if person else "")
        return store.get(name)


def tables(host: Toolhost, caller: Caller, name: str) -> Tables:
    """Of a SQL connection."""
    require_admin(caller)
    return host.services.connections.sql.tables(host.services.connection_store.get(name))


def bind(
    host: Toolhost,
    caller: Caller,
    name: str,
    targets: Sequence[ToolAlias],
    *,
    base_version: str | None = None,
) -> None:
    """`base_version` is that of the tool's bindings."""
    store = host.services.connection_store
    with audited(host, caller):
        for target in targets:
            wanted = store.bindings(target.tool_id) | {target.alias: name}
            replace_bindings(host, caller, target.tool_id, wanted, base_version=base_version)


def unbind(host: Toolhost, caller: Caller, target: ToolAlias, *, base_version: str | None = None) -> None:
    store = host.services.connection_store
    with audited(host, caller):
        wanted = store.bindings(target.tool_id)
        if wanted.pop(target.alias, None) is None:
            raise NotFoundError(f"No connection is bound to the alias `{target.alias}`.")
        replace_bindings(host, caller, target.tool_id, wanted, base_version=base_version)


def replace_bindings(
    host: Toolhost, caller: Caller, tool_id: int, bindings: Bindings, *, base_version: str | None = None
) -> None:
    store = host.services.connection_store
    with audited(host, caller) as audit:
        tool_name, before = host.tools.get_by_id(tool_id).spec.tool_name, store.bindings(tool_id)
        refuse_changed_bindings(tool_name, before, base_version, "connections")
        store.replace_bindings(tool_id, bindings)
        audit_bindings(audit, tool_name, before, bindings, "connections")


def _check_database(host: Toolhost, caller: Caller, spec: ConnectionSpec) -> None:
    require_admin(caller)
    if isinstance(spec, SqlSpec) and (refusal := host.services.connections.sql.refusal_of(spec)):
        raise InvalidError(refusal)


def _as_seen(host: Toolhost, audit: Audit, name: str, base_version: str | None) -> ConnectionRecord:
    connection = host.services.connection_store.get(name)
    refuse_outdated(audit, "connection", name, version(connection), base_version)
    return connection


def _fields(connection: Connection) -> Fields:
    return connection.spec.model_dump(mode="json")
