"""Signing in and out, and one's own password. Any account may, and `address` is where it asks from."""

from collections.abc import Iterator
from contextlib import contextmanager

from toolhost.accounts.admins import Admins
from toolhost.accounts.caller import Caller
from toolhost.accounts.credentials import normal_username
from toolhost.accounts.members import Members
from toolhost.accounts.people import Person
from toolhost.admin.audit import Audit
from toolhost.errors import DeniedError, InvalidError
from toolhost.host import Toolhost

WINDOW_SECONDS = 300
ATTEMPTS_PER_NAME_AND_ADDRESS = 5
ATTEMPTS_PER_NAME = 30
ATTEMPTS_PER_ADDRESS = 50


def sign_in(host: Toolhost, username: str, password: str, address: str) -> str:
    """The token of a new session."""
    attempt = _attempt(host, username, address, "sign_in_failed")
    with attempt, host.services.database.transaction(deferred=True):
        return _signed_in(host, _store_of(host, username).sign_in(username, password), address)


def sign_out(host: Toolhost, token: str, address: str) -> None:
    services = host.services
    with services.database.transaction():
        if person := services.people.signed_in(token):
            log(host, person.caller, "sign_out", address)
        services.admins.sign_out(token)
        services.members.sign_out(token)


def accept_invitation(host: Toolhost, invitation: str, password: str, address: str) -> str:
    """The token of a new session."""
    members = host.services.members
    with host.services.database.transaction(deferred=True):
        member = members.accept(invitation, password)
        return _signed_in(host, members.start_session(member.id), address, "With an invitation.")


def confirm_password(host: Toolhost, person: Person, password: str, address: str) -> str:
    """Gives their username."""
    if (username := person.username) is None:
        raise InvalidError("You sign in through a provider, and have no password here.")
    try:
        with _attempt(host, username, address, "password_failed"):
            _store_of(host, username).check_password(username, password)
    except DeniedError:
        raise InvalidError("The current password is wrong.") from None
    return username


def change_password(host: Toolhost, person: Person, current: str, new: str, address: str) -> str:
    """Ends all of their sessions, and gives the token of a new one."""
    username = confirm_password(host, person, current, address)
    with host.services.database.transaction(deferred=True):
        _store_of(host, username).set_password(username, new)
        log(host, person.caller, "password", address)
        return host.services.people.start_session(person)


def _store_of(host: Toolhost, username: str) -> Admins | Members:
    services = host.services
    return services.members if services.members.password_stamp(username) else services.admins


@contextmanager
def _attempt(host: Toolhost, username: str, address: str, failure: str) -> Iterator[None]:
    """One guesser is stopped long before an account is closed to its owner at another address.

    Guesses count against one password, so a new one lifts a lockout, wherever it was set.
    """
    services, name = host.services, normal_username(username)
    store = _store_of(host, name)
    stamp, kind = store.password_stamp(name), "member" if store is services.members else "admin"
    from_address, from_anywhere = f"sign-in pair {address} {stamp} {name}", f"sign-in name {stamp} {name}"
    services.rate_limits.hit(f"sign-in address {address}", ATTEMPTS_PER_ADDRESS, WINDOW_SECONDS)
    services.rate_limits.hit(from_address, ATTEMPTS_PER_NAME_AND_ADDRESS, WINDOW_SECONDS)
    services.rate_limits.hit(from_anywhere, ATTEMPTS_PER_NAME, WINDOW_SECONDS)
    try:
        yield
    except DeniedError as error:
        # A name that no account has is often a password in the wrong field.
        subject = name if stamp else "an unknown account"
        services.audit_log.record("a visitor", f"{kind}.{failure}", subject, note=f"From {address}. {error}")
        raise
    services.rate_limits.reset(from_address)
    services.rate_limits.reset(from_anywhere)


def _signed_in(host: Toolhost, token: str, address: str, how: str = "") -> str:
    person = host.services.people.signed_in(token)
    assert person is not None
    log(host, person.caller, "sign_in", address, how)
    return token


def log(host: Toolhost, caller: Caller, verb: str, address: str, how: str = "") -> None:
    kind = "member" if caller.kind == "member" else "admin"
    Audit(host.services.audit_log, caller).event(
        f"{kind}.{verb}", caller.actor, f"From {address}. {how}".rstrip()
    )
