"""The accounts that sign in to the panel."""

from collections.abc import Callable

from toolhost.accounts.admins import Admin
from toolhost.accounts.caller import Caller
from toolhost.accounts.keys import ApiKey
from toolhost.admin import keys
from toolhost.admin.audit import Audit, audited
from toolhost.admin.conflicts import digest, refuse_outdated
from toolhost.errors import ConflictError, InvalidError
from toolhost.host import Toolhost


def version(account: Admin) -> str:
    return digest({"id": account.id, "role": account.role})


def create(host: Toolhost, caller: Caller, username: str, password: str, role: str = "admin") -> Admin:
    admins = host.services.admins
    with audited(host, caller, deferred=True) as audit:
        account = admins.create(username, password, role)
        audit.change("admin.create", account.username, {}, {"role": account.role})
        return account


def create_first(host: Toolhost, username: str, password: str) -> Admin:
    """Refused once there is an account. Nobody is signed in yet, so the new admin is the caller."""
    services = host.services
    with services.database.transaction(deferred=True):
        account = services.admins.create(username, password, first=True)
        with audited(host, account.caller) as audit:
            audit.change("admin.create", account.username, {}, {"role": account.role})
        return account


def set_role(
    host: Toolhost, caller: Caller, username: str, role: str, *, base_version: str | None = None
) -> Admin:
    services = host.services
    with audited(host, caller) as audit:
        before = _as_seen(host, audit, username, base_version)
        services.admins.set_role(username, role)
        after = services.admins.get(username)
        powerful = [key.actor for key in services.keys.of_account(after.id) if key.scopes.admin]
        if powerful and after.role != "admin":
            raise ConflictError(
                f"{after.username} could still change everything with {', '.join(powerful)}. "
                "Revoke each of those, or give it another owner, first."
            )
        audit.change("admin.role", after.username, {"role": before.role}, {"role": after.role})
        return after


def set_password(host: Toolhost, caller: Caller, username: str, password: str) -> None:
    """Ends the account's sessions, and lifts a lockout."""
    admins = host.services.admins
    with audited(host, caller, deferred=True) as audit:
        admins.set_password(username, password)
        audit.event("admin.password", admins.get(username).username)


def delete(
    host: Toolhost,
    caller: Caller,
    username: str,
    *,
    new_owner: Callable[[ApiKey], str | None] = lambda _key: None,
    base_version: str | None = None,
) -> list[ApiKey]:
    """Revokes each of the account's keys that `new_owner` names nobody for, and returns them all."""
    services = host.services
    with audited(host, caller) as audit:
        account = _as_seen(host, audit, username, base_version)
        owned = services.keys.of_account(account.id)
        for key in owned:
            if (owner := new_owner(key)) is None:
                keys.revoke(host, caller, key.id)
            elif keys.hand_over(host, caller, key.id, owner).owned_by == account.username:
                raise InvalidError(f"Hand {key.actor} over to an account that stays.")
        services.personal_accounts.forget(holder=account.caller.reference)
        services.admins.delete(username)
        audit.change("admin.delete", account.username, {"role": account.role}, {})
        return [services.keys.get(key.id) for key in owned]


def _as_seen(host: Toolhost, audit: Audit, username: str, base_version: str | None) -> Admin:
    account = host.services.admins.get(username)
    refuse_outdated(audit, "admin", account.username, version(account), base_version)
    return account
