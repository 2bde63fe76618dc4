"""What people do with personal connections."""

from collections.abc import Mapping

from toolhost.accounts.people import Person
from toolhost.admin.access import access_of
from toolhost.admin.audit import audited_for_self
from toolhost.connections.consent import PendingConsent, refuse_changed
from toolhost.connections.store import ConnectionRecord
from toolhost.db.paging import every_item
from toolhost.errors import DeniedError, NotFoundError
from toolhost.host import Toolhost


def offered(host: Toolhost, person: Person) -> dict[int, ConnectionRecord]:
    """By id: those that this person's tools use, and those that they connected while their tools did."""
    personal = [one for one in every_item(host.services.connection_store.list) if one.spec.is_personal]
    if not personal:
        return {}
    tool_names = {tool.name for tool in access_of(host, person.caller).tools if not tool.builtin}
    held = host.services.personal_accounts.of_person(person)
    return {
        one.id: one
        for one in personal
        if one.id in held or any(use.tool_name in tool_names for use in one.used_by)
    }


def offered_one(host: Toolhost, person: Person, connection_id: int) -> ConnectionRecord:
    if found := offered(host, person).get(connection_id):
        return found
    raise NotFoundError("There is no such connection for you.")


def connect(host: Toolhost, person: Person, pending: PendingConsent, answer: Mapping[str, str]) -> None:
    """`answer` is the query that the browser came back with."""
    services, connection = host.services, offered_one(host, person, pending.connection_id)
    tokens, people = services.connections.tokens, services.people
    token = services.connections.consents.finish(connection, pending, answer)
    with audited_for_self(host, person) as audit:
        refuse_changed(services.connection_store.get_by_id(connection.id), pending)
        # No token may stay for someone who was deleted meanwhile.
        if people.find(person.reference) is None:
            raise DeniedError("You are no longer admitted to this site.")
        tokens.keep(connection, token, person.reference)
        audit.event("connection.connect", connection.name, "Their own account.")


def disconnect(host: Toolhost, person: Person, connection_id: int) -> ConnectionRecord:
    accounts, connection = host.services.personal_accounts, offered_one(host, person, connection_id)
    with audited_for_self(host, person) as audit:
        if accounts.forget(connection_id=connection.id, holder=person.reference):
            audit.event("connection.disconnect", connection.name, "Their own account.")
    return connection
