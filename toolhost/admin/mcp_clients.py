"""Allowing and revoking MCP clients. Anyone may for themselves, and an admin revokes for everyone."""

from toolhost.accounts.authorizations import Authorization
from toolhost.accounts.caller import Caller
from toolhost.accounts.oauth_clients import OAuthClient
from toolhost.accounts.people import Person
from toolhost.admin.audit import audited, audited_for_self
from toolhost.host import Toolhost


def allow(
    host: Toolhost,
    person: Person,
    client: OAuthClient,
    code: str,
    *,
    resource: str,
    redirect_uri: str,
    challenge: str,
) -> None:
    services = host.services
    with audited_for_self(host, person) as audit:
        allowed = services.authorizations.create(
            person, client, code, resource=resource, redirect_uri=redirect_uri, challenge=challenge
        )
        note = f"The client {client.client_id}, which redirects to {redirect_uri}."
        audit.event("client.allow", allowed.subject, note)


def revoke_own(host: Toolhost, person: Person, authorization_id: int) -> Authorization:
    services = host.services
    with audited_for_self(host, person) as audit:
        own = services.authorizations.get(authorization_id, person.reference)
        services.authorizations.revoke(own.id)
        audit.event("client.revoke", own.subject, _whose(own))
        return own


def revoke(
    host: Toolhost, caller: Caller, authorization_id: int, *, for_everyone: bool = False
) -> list[Authorization]:
    """With `for_everyone`, also what others have allowed the same client."""
    store = host.services.authorizations
    with audited(host, caller) as audit:
        named = store.get(authorization_id)
        revoked = [*store.of_client(named.client_id)] if for_everyone else [named]
        for each in revoked:
            store.revoke(each.id)
            audit.event("client.revoke", each.subject, _whose(each))
        return revoked


def give_up(host: Toolhost, authorization: Authorization) -> None:
    """The client has handed a token back."""
    _end(host, authorization, "client.sign_out", _whose(authorization))


def revoke_on_reuse(host: Toolhost, authorization: Authorization, address: str) -> None:
    """Two parties have held one token, and nothing tells which of them is the client."""
    note = f"{_whose(authorization)} A spent token came again, from {address}, so all its tokens are revoked."
    _end(host, authorization, "client.token_reused", note)


def _end(host: Toolhost, authorization: Authorization, action: str, note: str) -> None:
    services = host.services
    with services.database.transaction():
        if services.authorizations.revoke(authorization.id):
            services.audit_log.record("an MCP client", action, authorization.subject, note=note)


def _whose(authorization: Authorization) -> str:
    return f"It acted as {authorization.person_name} ({authorization.person})."
