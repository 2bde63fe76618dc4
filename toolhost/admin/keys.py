"""API keys."""

from toolhost.accounts.caller import Caller
from toolhost.accounts.keys import ApiKey, KeySpec, NewKey
from toolhost.admin import budgets
from toolhost.admin.audit import Audit, Fields, audited
from toolhost.admin.conflicts import digest, refuse_outdated
from toolhost.errors import InvalidError
from toolhost.host import Toolhost
from toolhost.models.usage.budgets import BudgetSpec
from toolhost.text import counted


def version(key: ApiKey) -> str:
    return digest(_fields(key))


def create(host: Toolhost, caller: Caller, spec: KeySpec) -> NewKey:
    """Unless `spec` says otherwise, it belongs to the caller's account, or to the calling key's owner."""
    keys = host.services.keys
    with audited(host, caller) as audit:
        if "owned_by" not in spec.model_fields_set:
            spec = spec.model_copy(update={"owned_by": _account_behind(host, caller)})
        key = keys.create(spec)
        audit.change("key.create", key.actor, {}, _fields(key))
        return key


def save(
    host: Toolhost, caller: Caller, key_id: int, spec: KeySpec, *, base_version: str | None = None
) -> ApiKey:
    with audited(host, caller) as audit:
        before = _as_seen(host, audit, key_id, base_version)
        after = host.services.keys.update(key_id, spec)
        audit.change("key.save", after.actor, _fields(before), _fields(after))
        return after


def hand_over(host: Toolhost, caller: Caller, key_id: int, owner: str) -> ApiKey:
    keys = host.services.keys
    with audited(host, caller) as audit:
        before, after = keys.get(key_id), keys.hand_over(key_id, owner)
        audit.change("key.hand_over", after.actor, _fields(before), _fields(after))
        return after


def revoke(host: Toolhost, caller: Caller, key_id: int, *, successor_id: int | None = None) -> ApiKey:
    """The key `successor_id` takes over its conversations, even if it was revoked earlier."""
    keys = host.services.keys
    with audited(host, caller) as audit:
        before, after = keys.get(key_id), keys.revoke(key_id)
        audit.change("key.revoke", after.actor, _fields(before), _fields(after))
        if successor_id is not None:
            successor = keys.get(successor_id)
            if successor.revoked_at:
                raise InvalidError("Only another key that is not revoked can take over the conversations.")
            count = keys.move_conversations(after, successor)
            stored = ", and what tools stored for it" if keys.pass_on_caller(after, successor) else ""
            audit.event(
                "key.take_over",
                successor.actor,
                f"{counted(count, 'conversation')} of {after.actor}{stored}.",
            )
        return after


def replace(host: Toolhost, caller: Caller, key_id: int) -> NewKey:
    """Revokes a key. A new one has its settings, its budget, its conversations and its stored data."""
    with audited(host, caller):
        successor = create(host, caller, host.services.keys.get(key_id).renewed())
        if budget := host.services.budgets.find("key", str(key_id)):
            same = BudgetSpec(scope="key", subject=str(successor.id), tokens=budget.tokens, cost=budget.cost)
            budgets.create(host, caller, same)
        revoke(host, caller, key_id, successor_id=successor.id)
        return NewKey(**dict(host.services.keys.get(successor.id)), key=successor.key)


def _as_seen(host: Toolhost, audit: Audit, key_id: int, base_version: str | None) -> ApiKey:
    key = host.services.keys.get(key_id)
    refuse_outdated(audit, "key", key.actor, version(key), base_version)
    return key


def _account_behind(host: Toolhost, caller: Caller) -> str | None:
    if caller.kind == "key":
        return host.services.keys.get(int(caller.id)).owned_by
    return caller.name if caller.kind == "account" else None


def _fields(key: ApiKey) -> Fields:
    return key.model_dump(mode="json", include=set(KeySpec.model_fields)) | {"revoked": bool(key.revoked_at)}
