"""Libraries: the code that tools share."""

from toolhost.accounts.caller import Caller
from toolhost.admin.audit import Fields, audited, require_admin
from toolhost.admin.tools import script_summary
from toolhost.host import Toolhost
from toolhost.modules.libraries import Library, LibrarySpec
from toolhost.tools.impact import BreaksToolsError, Impact, impact_of


class SavedLibrary(Library):
    impact: Impact


def check(host: Toolhost, caller: Caller, spec: LibrarySpec) -> Impact:
    """What saving this would do to the tools that import it."""
    require_admin(caller)
    _, find = host.modules.check_library(spec)
    return impact_of(spec.specifier, find, host.modules, host.tools, host.tests)


def save(
    host: Toolhost,
    caller: Caller,
    spec: LibrarySpec,
    *,
    library_id: int | None = None,
    base_version: int | None = None,
    force: bool = False,
) -> SavedLibrary:
    """First replays the tests of every tool that uses it. Only `force` saves what breaks one."""
    require_admin(caller)
    modules = host.modules
    _, find = modules.check_library(spec)
    impact = Impact()
    if library_id is not None:
        impact = impact_of(spec.specifier, find, modules, host.tools, host.tests)
    if impact.breaks and not force:
        raise BreaksToolsError(f"this change to {spec.specifier}", impact)
    note = impact.audit_note
    saved = store(host, caller, spec, library_id=library_id, base_version=base_version, note=note)
    return SavedLibrary(**dict(saved), impact=impact)


def store(
    host: Toolhost,
    caller: Caller,
    spec: LibrarySpec,
    *,
    library_id: int | None = None,
    base_version: int | None = None,
    note: str = "",
) -> Library:
    """For a caller that has replayed the tests."""
    libraries = host.modules.libraries
    with audited(host, caller) as audit:
        # In the transaction, as another library may have gone, or come to import this one.
        compiled, _ = host.modules.check_library(spec)
        before = {} if library_id is None else fields_of(libraries.get_by_id(library_id))
        saved = libraries.save(
            spec, compiled, author=caller.actor, library_id=library_id, base_version=base_version
        )
        action = "library.save" if before else "library.create"
        audit.change(action, spec.specifier, before, fields_of(saved), note)
        return saved


def restore(
    host: Toolhost,
    caller: Caller,
    library_id: int,
    number: int,
    *,
    base_version: int | None = None,
    force: bool = False,
) -> SavedLibrary:
    """Saves an old version as the newest, under the name that tools now import."""
    libraries = host.modules.libraries
    current, old = libraries.get_by_id(library_id), libraries.version(library_id, number).spec
    spec = old.model_copy(update={"name": current.spec.name})
    base_version = base_version or current.version
    return save(host, caller, spec, library_id=library_id, base_version=base_version, force=force)


def delete(host: Toolhost, caller: Caller, library_id: int) -> Library:
    with audited(host, caller) as audit:
        library = host.modules.libraries.get_by_id(library_id)
        host.modules.libraries.delete(library_id)
        audit.change("library.delete", library.spec.specifier, fields_of(library), {})
        return library


def fields_of(library: Library) -> Fields:
    spec = library.spec
    return {"version": library.version, **spec.model_dump(), "script": script_summary(spec.script)}
