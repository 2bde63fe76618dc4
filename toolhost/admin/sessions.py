"""Signing in and out, and one's own password. Any account may, and `address` is where it asks from."""

from collections.abc import Iterator
from contextlib import contextmanager

from toolhost.accounts.admins import Admin, normal_username
from toolhost.admin.audit import Audit
from toolhost.errors import DeniedError, InvalidError
from toolhost.host import Toolhost

WINDOW_SECONDS = 300
ATTEMPTS_PER_NAME_AND_ADDRESS = 5
ATTEMPTS_PER_NAME = 30
ATTEMPTS_PER_ADDRESS = 50


def sign_in(host: Toolhost, username: str, password: str, address: str) -> str:
    """The token of a new session."""
    services = host.services
    attempt = _attempt(host, username, address, "admin.sign_in_failed")
    with attempt, services.database.transaction(deferred=True):
        token = services.admins.sign_in(username, password)
        _log(host, services.admins.get(username), "admin.sign_in", address)
    return token


def sign_out(host: Toolhost, token: str, address: str) -> None:
    services = host.services
    with services.database.transaction():
        if account := services.admins.signed_in(token):
            services.admins.sign_out(token)
            _log(host, account, "admin.sign_out", address)


def change_password(host: Toolhost, account: Admin, current: str, new: str, address: str) -> None:
    """Ends all of the account's sessions."""
    services = host.services
    try:
        with _attempt(host, account.username, address, "admin.password_failed"):
            services.admins.check_password(account.username, current)
    except DeniedError:
        raise InvalidError("The current password is wrong.") from None
    with services.database.transaction(deferred=True):
        services.admins.set_password(account.username, new)
        _log(host, account, "admin.password", address)


@contextmanager
def _attempt(host: Toolhost, username: str, address: str, failure: str) -> Iterator[None]:
    """One guesser is stopped long before an account is closed to its owner at another address.

    Guesses count against one password, so a new one lifts a lockout, wherever it was set.
    """
    services, name = host.services, normal_username(username)
    stamp = services.admins.password_stamp(name)
    from_address, from_anywhere = f"sign-in pair {address} {stamp} {name}", f"sign-in name {stamp} {name}"
    services.rate_limits.hit(f"sign-in address {address}", ATTEMPTS_PER_ADDRESS, WINDOW_SECONDS)
    services.rate_limits.hit(from_address, ATTEMPTS_PER_NAME_AND_ADDRESS, WINDOW_SECONDS)
    services.rate_limits.hit(from_anywhere, ATTEMPTS_PER_NAME, WINDOW_SECONDS)
    try:
        yield
    except DeniedError:
        # A name that no account has is often a password in the wrong field.
        subject = name if stamp else "an unknown account"
        services.audit_log.record("a visitor", failure, subject, note=f"From {address}.")
        raise
    services.rate_limits.reset(from_address)
    services.rate_limits.reset(from_anywhere)


def _log(host: Toolhost, account: Admin, action: str, address: str) -> None:
    Audit(host.services.audit_log, account.caller).event(action, account.username, f"From {address}.")
