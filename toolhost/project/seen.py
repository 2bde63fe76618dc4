"""Which of a site's items a folder has seen as they are now. It may overwrite only those."""

import platform
from pathlib import Path

from toolhost.project import git
from toolhost.project.folder import Folder
from toolhost.project.items import digest_of
from toolhost.project.messages import Seen, SiteState


def checkout_at(root: Path) -> str:
    """Tells this copy of a folder from any other, with no file that git or a copy would carry along."""
    return digest_of([platform.node(), str(root.resolve()), root.stat().st_ino if root.exists() else None])


def origins_of(root: Path, commit: str | None) -> list[str]:
    """Where a push comes from. A commit says nothing of what was not committed."""
    commits = [commit] if commit and not commit.endswith("-dirty") else []
    return [checkout_at(root), *_folder_in(root, commits)]


def _folder_in(root: Path, commits: list[str]) -> list[str]:
    """The commit alone would not do, as a repository may hold several folders."""
    place = git.place_of(root)
    return [f"{commit}:{place}" for commit in commits]


def seen_by(folder: Folder, state: SiteState) -> Seen:
    origins = {origin for sync in state.syncs.values() for origin in sync.pushed_from}
    own = {checkout_at(folder.root)}
    if origins - own:
        own.update(_folder_in(folder.root, git.history_of(folder.root)))
    return Seen(pulled=folder.pulled(), origins=origins & own)


def as_pulled(state: SiteState, key: str, digest: str) -> str:
    """With how often the site has returned to it, since a pull from before a rollback has not seen that."""
    returns = state.syncs[key].earlier.count(digest) if key in state.syncs else 0
    return f"{digest}+{returns}" if returns else digest


def has_had(state: SiteState, seen: Seen, key: str) -> bool:
    """In any version."""
    sync = state.syncs.get(key)
    return key in seen.pulled or bool(sync and sync.digest and seen.origins.intersection(sync.pushed_from))


def has_seen(state: SiteState, seen: Seen, key: str, own_digest: str | None) -> bool:
    now, sync = state.digests.get(key), state.syncs.get(key)
    if sync and sync.digest != now:
        return False
    if sync and seen.origins.intersection(sync.pushed_from):
        return True
    if now is None:
        # A deleted item's name is free for a new one, but an old copy must not bring it back.
        return not (sync and own_digest in sync.earlier)
    return seen.pulled.get(key) == as_pulled(state, key, now)
