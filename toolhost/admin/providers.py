"""The providers that people sign in through."""

from toolhost.accounts.caller import Caller
from toolhost.admin.audit import Audit, Fields, audited, auditing_failure
from toolhost.admin.conflicts import digest, refuse_outdated
from toolhost.connections.sign_in.providers import Provider, ProviderSpec
from toolhost.errors import InvalidError
from toolhost.host import Toolhost


def version(provider: Provider) -> str:
    return digest({"id": provider.id, **_fields(provider)})


def create(host: Toolhost, caller: Caller, spec: ProviderSpec) -> Provider:
    """It admits nobody until a group's rule names it."""
    providers = host.services.providers
    with audited(host, caller) as audit:
        provider = providers.create(spec)
        audit.change("provider.create", provider.name, {}, _fields(provider))
        return provider


def save(
    host: Toolhost, caller: Caller, provider_id: int, spec: ProviderSpec, *, base_version: str | None = None
) -> Provider:
    """Disabling it, or changing what it vouches for, ends the sessions and the MCP clients of its people."""
    providers = host.services.providers
    with audited(host, caller) as audit:
        before = _as_seen(host, audit, provider_id, base_version)
        after = providers.update(provider_id, spec)
        if before.enabled and _terms(before) != _terms(after):
            host.services.people.end_sessions_through(provider_id)
        audit.change("provider.save", after.name, _fields(before), _fields(after))
        return after


def delete(host: Toolhost, caller: Caller, provider_id: int, *, base_version: str | None = None) -> Provider:
    providers = host.services.providers
    with audited(host, caller) as audit:
        provider = _as_seen(host, audit, provider_id, base_version)
        host.services.people.end_sessions_through(provider_id)
        providers.delete(provider_id)
        audit.change("provider.delete", provider.name, _fields(provider), {})
        return provider


def test(host: Toolhost, caller: Caller, provider_id: int) -> str:
    """Says what was found, or raises with what is wrong."""
    from toolhost.connections.sign_in.openid import OpenIdConnect

    services = host.services
    provider = services.providers.get(provider_id)
    if provider.kind != "oidc":
        raise InvalidError("A forum shows whether it knows the secret only when someone signs in.")
    with auditing_failure(host, caller, "provider.test_failed", provider.name):
        found = OpenIdConnect(provider, services.vault, services.egress).check()
    with audited(host, caller) as audit:
        audit.event("provider.test", provider.name, found)
    return found


def _as_seen(host: Toolhost, audit: Audit, provider_id: int, base_version: str | None) -> Provider:
    provider = host.services.providers.get(provider_id)
    refuse_outdated(audit, "provider", provider.name, version(provider), base_version)
    return provider


def _terms(provider: Provider) -> Fields:
    """What a sign-in depended on. With another client, even the same id may be another person."""
    return provider.model_dump(include={"enabled", "client_id", "secret", "scopes", "groups_claim"})


def _fields(provider: Provider) -> Fields:
    return provider.model_dump(mode="json", exclude={"id", "in_service"})
