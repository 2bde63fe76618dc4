"""npm packages. Downloads and replays come first; then all that was asked for is stored, or none."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from pydantic import BaseModel, Field

from toolhost.accounts.caller import Caller
from toolhost.admin.audit import Fields, audited, require_admin
from toolhost.errors import ConflictError, InvalidError, OutdatedError
from toolhost.host import Toolhost
from toolhost.modules.packages import npm
from toolhost.modules.packages.bundle import About, Bundle
from toolhost.modules.packages.names import Wanted, satisfies
from toolhost.modules.packages.store import Package
from toolhost.modules.uses import begin_change, refuse_if_used
from toolhost.tools.impact import BreaksToolsError, Impact, impact_of

MAX_AT_ONCE = 50


class PackageChange(BaseModel):
    package: Package
    previous: str | None = Field(description="The version before, if there was one.")
    changed: bool
    impact: Impact = Impact()

    def __str__(self) -> str:
        name, version = self.package.name, self.package.version
        if not self.changed:
            return f"{name} stays at {version}."
        if self.previous is None:
            return f"Added {name} {version}."
        what = (
            f"Rebuilt {name} {version}"
            if self.previous == version
            else f"Moved {name} from {self.previous} to {version}"
        )
        failing = f" Now failing: {', '.join(map(str, self.impact.breaks))}." if self.impact.breaks else ""
        return (
            f"{what}, after replaying {self.impact.replayed}.{failing}" if self.impact.tools else f"{what}."
        )


def add(
    host: Toolhost, caller: Caller, packages: Sequence[str], *, force: bool = False
) -> list[PackageChange]:
    """Each is NAME[@RANGE]. One that is there in a version which fits is not downloaded again."""
    require_admin(caller)
    store = host.modules.packages
    before, bundles = store.all(), {}
    for wanted in _read(packages):
        present = before.get(wanted.name)
        if present and satisfies(present.version, wanted.range):
            bundle = store.bundle(wanted.name)
            about = bundle.about.model_copy(update={"range": wanted.range or present.range})
            bundles[wanted.name] = replace(bundle, about=about)
        else:
            bundles[wanted.name] = npm.download(wanted)
    return install(host, caller, bundles, before, force=force)


def upgrade(
    host: Toolhost, caller: Caller, packages: Sequence[str], *, force: bool = False
) -> list[PackageChange]:
    """Each to the newest version in its range, or in the one given, as in NAME@latest."""
    require_admin(caller)
    store = host.modules.packages
    before = store.all()
    present = [(store.get(name), given) for name, given in _read(packages)]
    bundles = {each.name: npm.download(Wanted(each.name, given or each.range)) for each, given in present}
    return install(host, caller, bundles, before, force=force)


def install(
    host: Toolhost,
    caller: Caller,
    bundles: Mapping[str, Bundle],
    before: Mapping[str, Package],
    *,
    force: bool = False,
) -> list[PackageChange]:
    """Stores bundles and the peers that they lack. `before` is what the site had when they were chosen.

    First replays the tests of every tool that uses one. Only `force` stores what breaks a test.
    """
    require_admin(caller)
    modules, bundles = host.modules, _with_peers(bundles, before)
    changed = check(host, bundles, before)
    find = modules.finder(bundles)
    impacts = {name: impact_of(name, find, modules, host.tools, host.tests) for name in changed}
    for name, impact in impacts.items():
        if impact.breaks and not force:
            raise BreaksToolsError(f"this change to {name}", impact)
    return save(host, caller, bundles, before, impacts)


def check(host: Toolhost, bundles: Mapping[str, Bundle], before: Mapping[str, Package]) -> list[str]:
    """Refuses bundles that do not load, or do not fit their peers. Names those whose code is new."""
    _check_peers({**before, **{name: bundle.about for name, bundle in bundles.items()}}, bundles)
    changed = [name for name in bundles if name not in before or before[name].digest != bundles[name].digest]
    for name in changed:
        host.modules.check_package(name, bundles)
    return changed


def save(
    host: Toolhost,
    caller: Caller,
    bundles: Mapping[str, Bundle],
    before: Mapping[str, Package],
    impacts: Mapping[str, Impact],
) -> list[PackageChange]:
    """For a caller that has replayed the tests. `impacts` has each package that `check` named."""
    store = host.modules.packages
    with audited(host, caller) as audit:
        with host.services.database.write() as session:
            begin_change(session)
        current = store.all()
        for name in {*bundles, *(peer.name for bundle in bundles.values() for peer in bundle.about.peers)}:
            if _fields(current.get(name)) != _fields(before.get(name)):
                raise OutdatedError(f"Nothing was saved, since {name} was changed meanwhile. Try again.")
        store.save(bundles.values())
        after, changes = store.all(), []
        for name in bundles:
            old, impact = current.get(name), impacts.get(name, Impact())
            was = _fields(old) if old and (old.stored or name in impacts) else {}
            note = impact.audit_note
            audit.change("package.upgrade" if was else "package.add", name, was, _fields(after[name]), note)
            changes.append(
                PackageChange(
                    package=after[name], previous=old and old.version, changed=name in impacts, impact=impact
                )
            )
        return changes


def remove(host: Toolhost, caller: Caller, names: Sequence[str]) -> None:
    store = host.modules.packages
    with audited(host, caller) as audit, host.services.database.write() as session:
        begin_change(session)
        packages = [store.get(name) for name in dict.fromkeys(names)]
        store.delete(names)
        for package in packages:
            if not package.stored:
                raise ConflictError(f"{package.name} comes with toolhost, and cannot be removed.")
            refuse_if_used(session, package.name, "removed")
            audit.change("package.remove", package.name, _fields(package), {})


def _read(packages: Sequence[str]) -> list[Wanted]:
    if not 0 < len(packages) <= MAX_AT_ONCE:
        raise InvalidError(f"Name at least one package, and at most {MAX_AT_ONCE}.")
    wanted = list(dict.fromkeys(map(Wanted.read, packages)))
    names = [each.name for each in wanted]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise InvalidError(f"{twice} is named twice. A site has one version of each package.")
    return wanted


def _with_peers(bundles: Mapping[str, Bundle], present: Mapping[str, Package]) -> dict[str, Bundle]:
    whole, waiting = dict(bundles), list(bundles.values())
    while waiting:
        for peer in waiting.pop().about.peers:
            if not (peer.optional or peer.name in whole or peer.name in present):
                (wanted,) = _read([f"{peer.name}@{peer.range}"])
                whole[peer.name] = npm.download(wanted)
                waiting.append(whole[peer.name])
    return whole


def _check_peers(site: Mapping[str, About], changed: Mapping[str, object]) -> None:
    for package in site.values():
        for peer in package.peers:
            other = site.get(peer.name)
            is_touched = package.name in changed or peer.name in changed
            if other and is_touched and not satisfies(other.version, peer.range):
                raise ConflictError(
                    f"{package.name} {package.version} needs {peer.name}@{peer.range}, and the site "
                    f"would have {other.version}. Name versions of both that fit, in one request."
                )


def _fields(package: Package | None) -> Fields:
    return package.model_dump(include={"version", "range", "digest"}) if package else {}
