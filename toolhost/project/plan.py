"""What a push would change, and whether that would undo an edit which the folder has not seen."""

from pydantic import RootModel

from toolhost.errors import OutdatedError
from toolhost.host import Toolhost
from toolhost.project.inventory import Inventory
from toolhost.project.items import (
    AnyItem,
    DocumentItem,
    PackageItem,
    PersonaTestItem,
    ToolItem,
    ToolTestItem,
    digest_of,
    in_order,
    owner_of,
    without_parts,
)
from toolhost.project.lacks import lacks_of
from toolhost.project.messages import Change, Plan, Proposal, SiteState
from toolhost.project.rights import gains_between
from toolhost.project.seen import has_seen
from toolhost.tools.import_export.report import Change as FieldChange
from toolhost.tools.import_export.report import changes_between

CHANGED_MEANWHILE = "Nothing was stored, since the site has changed meanwhile. Try again."


def plan_for(host: Toolhost, inventory: Inventory, proposal: Proposal) -> Plan:
    state, sent = inventory.state, {item.key: item for item in proposal.items}
    differing = [key for key, digest in proposal.digests.items() if state.digests.get(key) != digest]
    if any(key not in sent for key in differing):
        raise OutdatedError(CHANGED_MEANWHILE)
    extra = {key for key in state.digests if key not in proposal.digests and not _needs_no_file(state, key)}
    changes = []
    for key in sorted([*differing, *(extra if proposal.prune else ())], key=in_order):
        old, new = inventory.get(key), sent[key] if key in proposal.digests else None
        changes.append(
            Change(
                key=key,
                action="delete" if new is None else "update" if old else "create",
                fields=_changed_fields(old, new) if old and new else [],
                gains=gains_between(old, new, host.settings.limits) if new else [],
                conflict=_conflict(state, proposal, key),
            )
        )
    unchanged = proposal.digests.keys() - set(differing)
    kept = {key for key in state.digests if not (proposal.prune and key in extra)}
    records = [
        sent.get(key) or inventory.stored[key].load() for key in proposal.digests if key == owner_of(key)
    ]
    return Plan(
        changes=changes,
        lacks=list(lacks_of(host, inventory, records, kept | proposal.digests.keys())),
        only_on_site=[] if proposal.prune else without_parts(extra),
        unchanged=len(unchanged),
        unnoted=sorted(key for key in unchanged if not _is_noted(state, proposal, key)),
        base=digest_of([[change.key, state.digests.get(change.key)] for change in changes]),
    )


def _needs_no_file(state: SiteState, key: str) -> bool:
    was_in_a_folder = key in state.syncs and not key.startswith("packages/")
    return key in state.implicit and not was_in_a_folder


def _is_noted(state: SiteState, proposal: Proposal, key: str) -> bool:
    return key in state.syncs and has_seen(state, proposal.seen, key, proposal.digests[key])


def _conflict(state: SiteState, proposal: Proposal, key: str) -> str | None:
    is_ours = key in state.implicit and key.startswith("packages/")
    if is_ours or has_seen(state, proposal.seen, key, proposal.digests.get(key)):
        return None
    sync = state.syncs.get(key)
    if key not in state.digests:
        return "was deleted or renamed on the site"
    if sync and sync.pushed_from and sync.digest == state.digests[key]:
        return "was pushed from another checkout"
    return "was changed on the site" if sync or key in proposal.seen.pulled else "was made on the site"


def _changed_fields(old: AnyItem, new: AnyItem) -> list[FieldChange]:
    if old.from_production:
        # A diff ends up in the log of a CI job.
        return []
    before, after = (RootModel[dict[str, object]](_fields(each)) for each in (old, new))
    return changes_between(before, after)


def _fields(item: AnyItem) -> dict[str, object]:
    match item:
        case PackageItem():
            return {"range": item.range, "versions": "\n".join(item.versions)}
        case ToolTestItem():
            return item.test.model_dump(mode="json")
        case PersonaTestItem():
            return item.case.model_dump(mode="json")
        case DocumentItem():
            return {"text": item.text}
        case ToolItem():
            return {**item.spec.model_dump(mode="json"), "enabled": item.enabled}
    return item.spec.model_dump(mode="json")
