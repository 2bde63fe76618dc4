"""Signing in through a provider, and linking one to an account. `address` is where the browser asks from."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from toolhost.accounts.identities import Identity, Profile
from toolhost.accounts.members import NOT_ADMITTED
from toolhost.accounts.people import Person
from toolhost.admin import sessions
from toolhost.admin.audit import Audit, audited_for_self
from toolhost.connections.sign_in.attempt import ATTEMPT_SECONDS, Attempt
from toolhost.connections.sign_in.providers import Provider
from toolhost.errors import ConflictError, DeniedError, NotFoundError, RateLimitedError, ToolhostError
from toolhost.host import Toolhost
from toolhost.text import clip

if TYPE_CHECKING:
    from toolhost.connections.sign_in.discourse_connect import DiscourseConnect
    from toolhost.connections.sign_in.openid import OpenIdConnect

# Each makes us ask the provider, and a whole office may share one address.
VISITS_PER_ADDRESS = 300
OVER = "This sign-in was not begun in this browser, or is over. Start again."


def begin(host: Toolhost, attempt: Attempt, address: str) -> tuple[str, Attempt]:
    """Where to send the browser, and what it must keep until it is back."""
    host.services.rate_limits.hit(f"sign-in visits {address}", VISITS_PER_ADDRESS, sessions.WINDOW_SECONDS)
    provider = _in_service(host, attempt)
    try:
        return _protocol_of(host, provider).begin(attempt)
    except ToolhostError as error:
        raise _failure(host, provider, error, address) from None


def sign_in(host: Toolhost, attempt: Attempt, answer: Mapping[str, str], address: str) -> str:
    """The token of a new session. `answer` is the query that the browser came back with."""
    services = host.services
    provider, profile = _answered(host, attempt, answer, address)
    with services.database.transaction():
        _refuse_changed(host, provider)
        identity = services.identities.arrive(provider.id, profile)
        if person := identity and services.people.find(identity.owner):
            token = services.people.start_session(person)
            sessions.log(host, person.caller, "sign_in", address, f"Through {provider.name}.")
            return token
        groups, domain = ", ".join(profile.groups) or "none", profile.verified_domain or "none"
        said = f"Verified domain: {domain}. Groups: {groups}."
        subject = f"{clip(profile.label, 100)} at {provider.name}"
        services.audit_log.record(
            "a visitor", "member.not_admitted", subject, note=f"From {address}. {clip(said, 2000)}"
        )
    # After the commit, as what the provider now says also ends their earlier sessions.
    raise DeniedError(NOT_ADMITTED)


def link(
    host: Toolhost, person: Person, attempt: Attempt, answer: Mapping[str, str], address: str
) -> Identity:
    services = host.services
    if attempt.link_to != person.reference:
        raise DeniedError(OVER)
    provider, profile = _answered(host, attempt, answer, address)
    with audited_for_self(host, person) as audit:
        _refuse_changed(host, provider)
        identity = services.identities.link(person.reference, provider.id, profile)
        _log(audit, "identity.link", identity, address)
        return identity


def unlink(host: Toolhost, person: Person, identity_id: int, address: str) -> str:
    """Ends the sessions that the provider may have begun. Gives the token of a new one."""
    services = host.services
    with audited_for_self(host, person) as audit:
        identity = next(
            (one for one in services.identities.of(person.reference) if one.id == identity_id), None
        )
        if identity is None:
            raise NotFoundError("You have linked no such account.")
        if person.username is None:
            # It would then admit them as a new member, with a new budget.
            raise ConflictError("Your account comes from a provider, so only an admin can unlink one.")
        services.identities.unlink(identity_id)
        services.people.end_sessions(person.reference)
        _log(audit, "identity.unlink", identity, address)
        return services.people.start_session(person)


def _answered(
    host: Toolhost, attempt: Attempt, answer: Mapping[str, str], address: str
) -> tuple[Provider, Profile]:
    if attempt.has_expired or answer.get("state") != attempt.state:
        raise DeniedError(OVER)
    try:
        # A copy of the cookie still holds the attempt, and a forum's answer has no code that is used up.
        host.services.rate_limits.hit(f"sign-in attempt {attempt.state}", 1, ATTEMPT_SECONDS)
    except RateLimitedError:
        raise DeniedError(OVER) from None
    provider = _in_service(host, attempt)
    try:
        return provider, _protocol_of(host, provider).finish(attempt, answer)
    except ToolhostError as error:
        raise _failure(host, provider, error, address) from None


def _refuse_changed(host: Toolhost, provider: Provider) -> None:
    """An admin may have ended its sessions while it was being asked."""
    if host.services.providers.get(provider.id) != provider:
        raise DeniedError(OVER)


def _failure(host: Toolhost, provider: Provider, error: ToolhostError, address: str) -> DeniedError:
    """The cause may name private hosts and secrets, or be words that a link's author chose."""
    host.services.audit_log.record(
        "a visitor", "provider.sign_in_failed", provider.name, note=f"From {address}. {error}"
    )
    return DeniedError(
        f"{provider.name} did not sign you in. If that lasts, an admin can find why in the audit log."
    )


def _in_service(host: Toolhost, attempt: Attempt) -> Provider:
    provider = host.services.providers.get(attempt.provider_id)
    if not provider.in_service:
        raise NotFoundError(f"There is no provider '{provider.id}'.")
    return provider


def _protocol_of(host: Toolhost, provider: Provider) -> "OpenIdConnect | DiscourseConnect":
    from toolhost.connections.sign_in.discourse_connect import DiscourseConnect
    from toolhost.connections.sign_in.openid import OpenIdConnect

    services = host.services
    if provider.kind == "discourse":
        return DiscourseConnect(provider, services.vault)
    return OpenIdConnect(provider, services.vault, services.egress)


def _log(audit: Audit, action: str, identity: Identity, address: str) -> None:
    audit.event(action, f"{identity.label} at {identity.provider}", f"From {address}.")
