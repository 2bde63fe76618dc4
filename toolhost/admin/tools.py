"""Tools, and the secrets and connections that their aliases are bound to."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from hashlib import sha256

from toolhost.accounts.caller import Caller
from toolhost.admin.audit import Audit, Fields, audited, require_admin
from toolhost.admin.conflicts import digest
from toolhost.errors import ConflictError, OutdatedError
from toolhost.host import Toolhost
from toolhost.text import counted, storable
from toolhost.tools.impact import Break, BreaksToolsError, Impact
from toolhost.tools.spec import StoredTool, Tool, ToolSpec

Bindings = Mapping[str, str]
"""The names of secrets or of connections, by alias."""


def save(
    host: Toolhost,
    caller: Caller,
    spec: ToolSpec,
    *,
    tool_id: int | None = None,
    base_version: int | None = None,
    bindings: Bindings | None = None,
    base_bindings: Bindings | None = None,
    connections: Bindings | None = None,
    base_connections: Bindings | None = None,
    is_checked: bool = False,
    note: str = "",
) -> StoredTool:
    """Creates a tool, or with `tool_id` updates one. The `base_` values are those that were edited.

    A caller that saves several tools, which may use each other, checks them together and says `is_checked`.
    """
    if not is_checked:
        host.tools.check_syntax(spec.script)
        _check_uses(host, tool_id, spec)
    vault = host.services.vault if bindings is not None else None
    with (
        _changing(host, caller, "tool.save", tool_id, note) as audit,
        host.services.database.write() as session,
    ):
        tool = host.tools.save_in(
            session, spec, author=caller.actor, tool_id=tool_id, base_version=base_version
        )
        if vault and bindings is not None:
            seen, wanted = (_declared(each, spec.secret_aliases) for each in (base_bindings or {}, bindings))
            vault.rebind_in(session, tool.id, seen=seen, wanted=wanted)
        if connections is not None:
            _rebind_connections(host, tool, base_connections or {}, connections)
        if tool_id is None:
            session.flush()
            audit.change("tool.create", spec.tool_name, {}, fields_of(spec, tool.version))
            audit_bindings(audit, spec.tool_name, {}, host.tools.bindings(tool.id))
            audit_bindings(audit, spec.tool_name, {}, _connections_of(host, tool.id), "connections")
        return tool


def save_if_tests_pass(
    host: Toolhost, caller: Caller, spec: ToolSpec, edited: StoredTool | None, *, allow_failures: bool = False
) -> tuple[StoredTool, Impact]:
    """For a caller who has not seen the tests run, as one does in the editor."""
    require_admin(caller)
    if edited is None:
        return save(host, caller, spec), Impact()
    host.tools.check_syntax(spec.script)
    count, broken = host.tests.broken_by(edited, Tool(spec, edited.id))
    breaks = [Break(tool_id=edited.id, tool_name=spec.tool_name, verdict=each) for each in broken]
    impact = Impact(tools=[spec.tool_name], tests=count, breaks=breaks)
    if breaks and not allow_failures:
        raise BreaksToolsError("this version", impact)
    note = f"Saved despite {counted(len(breaks), 'failing test')}." if breaks else ""
    return save(host, caller, spec, tool_id=edited.id, base_version=edited.version, note=note), impact


def update(
    host: Toolhost, caller: Caller, tool_name: str, edit: Callable[[ToolSpec], ToolSpec]
) -> StoredTool:
    """Changes settings, not the script, of whichever version is current."""
    with _changing(host, caller, "tool.save", host.tools.get(tool_name).id):
        tool = host.tools.update(tool_name, edit, author=caller.actor)
        _check_uses(host, tool.id, tool.spec)
        return tool


def restore(
    host: Toolhost, caller: Caller, tool_id: int, number: int, *, base_version: int | None = None
) -> StoredTool:
    with _changing(host, caller, "tool.restore", tool_id, f"From version {number}."):
        return host.tools.restore(tool_id, number, author=caller.actor, base_version=base_version)


def set_enabled(host: Toolhost, caller: Caller, tool_id: int, enabled: bool) -> StoredTool:
    with audited(host, caller) as audit:
        before = host.tools.get_by_id(tool_id)
        host.tools.set_enabled(tool_id, enabled)
        action = "tool.enable" if enabled else "tool.disable"
        audit.change(action, before.spec.tool_name, {"enabled": before.enabled}, {"enabled": enabled})
        return host.tools.get_by_id(tool_id)


def delete(host: Toolhost, caller: Caller, tool_id: int) -> StoredTool:
    with audited(host, caller) as audit:
        tool = host.tools.get_by_id(tool_id)
        host.tools.delete(tool_id)
        audit.change("tool.delete", tool.spec.tool_name, fields_of(tool.spec, tool.version), {})
        return tool


def bindings_version(bindings: Bindings) -> str:
    return digest(bindings)


def replace_bindings(
    host: Toolhost, caller: Caller, tool_id: int, bindings: Bindings, *, base_version: str | None = None
) -> StoredTool:
    vault = host.services.vault
    with _rebinding(host, caller, tool_id, base_version) as tool:
        vault.replace_bindings(tool_id, bindings)
        return tool


def bind(
    host: Toolhost, caller: Caller, tool_id: int, alias: str, secret: str, *, base_version: str | None = None
) -> StoredTool:
    vault = host.services.vault
    with _rebinding(host, caller, tool_id, base_version) as tool:
        vault.bind(tool_id, alias, secret)
        return tool


def unbind(
    host: Toolhost, caller: Caller, tool_id: int, alias: str, *, base_version: str | None = None
) -> StoredTool:
    vault = host.services.vault
    with _rebinding(host, caller, tool_id, base_version) as tool:
        vault.unbind(tool_id, alias)
        return tool


def fields_of(spec: ToolSpec, version: int) -> Fields:
    return {"version": version, **spec.model_dump(mode="json"), "script": script_summary(spec.script)}


def script_summary(script: str) -> str:
    """The script stays in the versions: one that held a key by mistake can then be deleted with its tool."""
    checksum = sha256(storable(script).encode()).hexdigest()[:8]
    return f"{counted(len(script.splitlines()), 'line')} ({checksum})"


def audit_bindings(
    audit: Audit, tool_name: str, before: Bindings, after: Bindings, field: str = "secrets"
) -> None:
    kept = {alias: secret for alias, secret in before.items() if alias in after}
    audit.change("tool.unbind", tool_name, {field: before}, {field: kept})
    audit.change("tool.bind", tool_name, {field: kept}, {field: after})


def refuse_changed_bindings(tool_name: str, stored: Bindings, base_version: str | None, field: str) -> None:
    if base_version not in (None, bindings_version(stored)):
        now = ", ".join(f"{alias} to {name}" for alias, name in sorted(stored.items())) or "nothing"
        raise OutdatedError(
            f"Nothing was changed, since someone has changed the {field} of {tool_name}. "
            f"It now binds {now}. Reload, then try again."
        )


@contextmanager
def _changing(
    host: Toolhost, caller: Caller, action: str, tool_id: int | None, note: str = ""
) -> Iterator[Audit]:
    """Logs what the block does to a stored tool. A save unbinds the aliases that it drops."""
    with audited(host, caller) as audit:
        if tool_id is None:
            yield audit
            return
        old, bindings = host.tools.get_by_id(tool_id), host.tools.bindings(tool_id)
        connections = _connections_of(host, tool_id)
        yield audit
        new = host.tools.get_by_id(tool_id)
        before, after = fields_of(old.spec, old.version), fields_of(new.spec, new.version)
        audit.change(action, new.spec.tool_name, before, after, note)
        audit_bindings(audit, new.spec.tool_name, bindings, host.tools.bindings(tool_id))
        audit_bindings(audit, new.spec.tool_name, connections, _connections_of(host, tool_id), "connections")


@contextmanager
def _rebinding(
    host: Toolhost, caller: Caller, tool_id: int, base_version: str | None
) -> Iterator[StoredTool]:
    with audited(host, caller) as audit:
        tool, before = host.tools.get_by_id(tool_id), host.tools.bindings(tool_id)
        refuse_changed_bindings(tool.spec.tool_name, before, base_version, "secrets")
        yield tool
        audit_bindings(audit, tool.spec.tool_name, before, host.tools.bindings(tool_id))


def _connections_of(host: Toolhost, tool_id: int) -> Bindings:
    return host.services.connection_store.bindings(tool_id)


def _rebind_connections(host: Toolhost, tool: StoredTool, seen: Bindings, wanted: Bindings) -> None:
    seen, wanted = (_declared(each, tool.spec.connections) for each in (seen, wanted))
    if wanted == seen:
        return
    if _connections_of(host, tool.id) not in (seen, wanted):
        raise ConflictError("Someone changed this tool's connections while you were editing them.")
    host.services.connection_store.replace_bindings(tool.id, wanted)


def _check_uses(host: Toolhost, tool_id: int | None, spec: ToolSpec) -> None:
    for name in set(spec.uses) - {spec.tool_name}:
        host.tools.used_by(tool_id, name)


def _declared(bindings: Bindings, aliases: Collection[str]) -> Bindings:
    return {alias: name for alias, name in bindings.items() if alias in aliases}
