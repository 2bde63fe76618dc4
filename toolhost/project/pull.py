"""Brings a site's items into a folder, and loses nothing that only the folder has."""

from dataclasses import dataclass, field
from pathlib import Path

from toolhost.documents.formats import READERS
from toolhost.errors import ConflictError
from toolhost.project import editor, git, packages, writing
from toolhost.project.files import write_json
from toolhost.project.folder import PULLED_FILE, Folder, is_project
from toolhost.project.items import DocumentItem, PackageItem, in_order, owner_of, readable, without_parts
from toolhost.project.messages import Keys, Pulled, Seen, Site, SiteState, listed
from toolhost.project.seen import as_pulled, has_had, has_seen, seen_by


@dataclass
class PullReport:
    created: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    deleted: list[str] = field(default_factory=list)
    replaced: list[str] = field(default_factory=list)
    """Among those: what the folder had changed too."""
    kept: list[str] = field(default_factory=list)
    """Changed only in the folder."""
    kept_deleted: list[str] = field(default_factory=list)
    """Deleted from the folder, and not yet pruned."""
    restored: list[str] = field(default_factory=list)
    """Among the created: what the folder had deleted."""
    production_tests: int = 0
    """How many were left out."""


def pull(site: Site, root: Path, *, production_tests: bool = False, force: bool = False) -> PullReport:
    folder, state = Folder.read(root), site.state()
    # A new folder can pass for the deleted checkout whose place it takes.
    seen = seen_by(folder, state) if folder.items or is_project(root) else Seen()
    report = _sorted_out(folder, seen, state, production_tests=production_tests, force=force)
    if not force and (
        unsaved := [
            readable(key) for key in report.replaced if not git.has_committed(root, folder.files[key])
        ]
    ):
        raise ConflictError(
            f"Nothing was written, since both the folder and the site have changed {listed(unsaved)}. "
            "Commit the folder's changes first, so that git can show both, or drop them with --force."
        )
    originals = [path for key in (*report.updated, *report.deleted) if (path := _original(folder, key))]
    if not force and (lost := [str(path) for path in originals if not git.has_committed(root, [path])]):
        raise ConflictError(
            f"Nothing was written, since that would delete {listed(lost)}, of which a site never has more "
            "than the text. Commit or move such files first, or drop them with --force."
        )
    wanted = sorted([*report.created, *report.updated], key=in_order)
    items = site.items(Keys(keys=wanted)).items if wanted else []
    for key in reversed(report.deleted):
        writing.remove(folder, key)
    for item in items:
        writing.write(folder, item)
    if any(key.startswith("packages/") for key in [*wanted, *report.deleted]):
        packages.write(root, folder.all(PackageItem))
    editor.refresh(folder)

    on_site = state.digests | {item.key: item.digest for item in items}
    same = {key: digest for key, digest in folder.digests.items() if on_site.get(key) == digest}
    # What the folder has deleted stays listed until it is pruned, so that the next pull knows that too.
    pruned = {*report.deleted, *state.syncs.keys() - on_site.keys()} - folder.items.keys()
    known = {key: digest for key, digest in seen.pulled.items() if key not in pruned}
    known |= {key: as_pulled(state, key, digest) for key, digest in same.items()}
    write_json(root / PULLED_FILE, dict(sorted(known.items())))
    gone = {key: None for key, sync in state.syncs.items() if sync.digest and key not in on_site}
    news = {key: digest for key, digest in same.items() if _last_synced(state, key) != digest}
    if news or gone:
        site.note_pull(Pulled(digests=news | gone))
    return report


def _sorted_out(
    folder: Folder, seen: Seen, state: SiteState, *, production_tests: bool, force: bool
) -> PullReport:
    report, digests = PullReport(), folder.digests
    gone: set[str] = set()
    for key in sorted(digests.keys() | state.digests.keys(), key=in_order):
        here, there, sync = digests.get(key), state.digests.get(key), state.syncs.get(key)
        if here == there:
            continue
        is_a_users = key in state.implicit and not key.startswith("packages/")
        if is_a_users and not (production_tests or (here and folder.items[key].from_production)):
            report.production_tests += 1
            continue
        if here is None:
            if is_a_users or key not in state.implicit:
                report.created.append(key)
            continue
        # The site has had what the folder has, so none of the folder's work would be lost.
        is_behind = seen.pulled.get(key, "").startswith(here) or bool(
            sync and here in (sync.digest, *sync.earlier)
        )
        is_ahead = has_seen(state, seen, key, here)
        if there is None and owner_of(key) not in gone and is_ahead:
            continue
        if there and is_ahead and not force:
            report.kept.append(key)
            continue
        (report.updated if there else report.deleted).append(key)
        if there is None:
            gone.add(key)
        if not is_behind:
            report.replaced.append(key)
    if not force:
        _keep_deletions(report, folder, seen, state)
    report.restored = [key for key in report.created if has_had(state, seen, key)]
    return report


def _keep_deletions(report: PullReport, folder: Folder, seen: Seen, state: SiteState) -> None:
    """A tool or a persona comes back whole if the site has changed any part of it."""
    deleted = {key for key in report.created if has_seen(state, seen, key, None)}
    # Any run can become a test, so one from production is no reason to bring a tool back.
    changed = {owner_of(key) for key in report.created if key not in deleted and key not in state.implicit}
    back = changed - folder.items.keys()
    deleted = {key for key in deleted if owner_of(key) not in back}
    report.created = [key for key in report.created if deleted.isdisjoint((key, owner_of(key)))]
    report.kept_deleted = without_parts(deleted)


def _original(folder: Folder, key: str) -> Path | None:
    """The file of a document that is more than its text, such as a PDF."""
    path = folder.files[key][0]
    is_document = isinstance(folder.items[key], DocumentItem)
    return path if is_document and READERS.get(path.suffix.lower(), "plain") != "plain" else None


def _last_synced(state: SiteState, key: str) -> str | None:
    return state.syncs[key].digest if key in state.syncs else None
