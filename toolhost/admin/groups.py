"""Groups of members."""

from toolhost.accounts.caller import Caller
from toolhost.accounts.groups import Group, GroupSpec
from toolhost.admin.audit import Audit, Fields, audited
from toolhost.admin.conflicts import digest, refuse_outdated
from toolhost.host import Toolhost


def version(group: Group) -> str:
    return digest({"id": group.id, **_fields(group)})


def create(host: Toolhost, caller: Caller, spec: GroupSpec) -> Group:
    groups = host.services.groups
    with audited(host, caller) as audit:
        group = groups.create(spec)
        audit.change("group.create", group.name, {}, _fields(group))
        return group


def save(
    host: Toolhost, caller: Caller, group_id: int, spec: GroupSpec, *, base_version: str | None = None
) -> Group:
    groups = host.services.groups
    with audited(host, caller) as audit:
        before = _as_seen(host, audit, group_id, base_version)
        after = groups.update(group_id, spec)
        audit.change("group.save", after.name, _fields(before), _fields(after))
        return after


def delete(host: Toolhost, caller: Caller, group_id: int, *, base_version: str | None = None) -> Group:
    groups = host.services.groups
    with audited(host, caller) as audit:
        group = _as_seen(host, audit, group_id, base_version)
        groups.delete(group_id)
        audit.change("group.delete", group.name, _fields(group), {})
        return group


def _as_seen(host: Toolhost, audit: Audit, group_id: int, base_version: str | None) -> Group:
    group = host.services.groups.get(group_id)
    refuse_outdated(audit, "group", group.name, version(group), base_version)
    return group


def _fields(group: Group) -> Fields:
    admits = [str(rule) for rule in group.admits]
    return {**group.model_dump(mode="json", exclude={"id"}), "admits": admits}
