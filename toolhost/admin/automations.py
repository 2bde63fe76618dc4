"""Automations."""

from toolhost.accounts.caller import Caller
from toolhost.admin.audit import Audit, Fields, audited
from toolhost.admin.conflicts import digest, refuse_outdated
from toolhost.automations.spec import Automation, AutomationSpec, Firing
from toolhost.host import Toolhost


def version(automation: Automation) -> str:
    return digest(_fields(automation))


def save(
    host: Toolhost,
    caller: Caller,
    spec: AutomationSpec,
    automation_id: int | None = None,
    *,
    base_version: str | None = None,
) -> Automation:
    """Creates one, or with `automation_id` replaces one."""
    store = host.automations.store
    categories = store.find_categories(spec)
    with audited(host, caller) as audit:
        old = None if automation_id is None else _as_seen(host, audit, automation_id, base_version)
        saved = store.save(spec, automation_id, categories)
        before, after = ({**_fields(each), "stopped": each.stopped} if each else {} for each in (old, saved))
        audit.change("automation.save" if old else "automation.create", spec.name, before, after)
        return saved


def set_enabled(host: Toolhost, caller: Caller, automation_id: int, enabled: bool) -> Automation:
    store = host.automations.store
    with audited(host, caller) as audit:
        before, after = store.get(automation_id), store.set_enabled(automation_id, enabled)
        action = "automation.enable" if enabled else "automation.disable"
        audit.change(action, after.spec.name, _fields(before), _fields(after))
        return after


def delete(
    host: Toolhost, caller: Caller, automation_id: int, *, base_version: str | None = None
) -> Automation:
    store = host.automations.store
    with audited(host, caller) as audit:
        automation = _as_seen(host, audit, automation_id, base_version)
        store.delete(automation_id)
        audit.change("automation.delete", automation.spec.name, _fields(automation), {})
        return automation


def run_now(host: Toolhost, caller: Caller, automation_id: int, *, post_id: int | None = None) -> Firing:
    """The entry is stored with the firing, before the tool runs."""
    firings = host.automations.firings
    with audited(host, caller, deferred=True) as audit:
        begun = firings.begin_now(automation_id, by=caller.actor, post_id=post_id)
        if begun.refusal:
            audit.event("automation.refused", begun.name, begun.refusal)
        else:
            audit.event("automation.run", begun.name, f"For post {post_id}." if post_id else "")
    return begun.finish()


def _as_seen(host: Toolhost, audit: Audit, automation_id: int, base_version: str | None) -> Automation:
    automation = host.automations.store.get(automation_id)
    refuse_outdated(audit, "automation", automation.spec.name, version(automation), base_version)
    return automation


def _fields(automation: Automation) -> Fields:
    stopped = {"stopped": automation.stopped} if automation.stopped else {}
    return automation.spec.model_dump(mode="json") | stopped
