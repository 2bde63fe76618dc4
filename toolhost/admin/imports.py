"""Tools and personas that come from files: all of them are stored, or none."""

from collections.abc import Sequence
from functools import partial

from toolhost.accounts.caller import Caller
from toolhost.admin import libraries, personas, tools
from toolhost.admin.audit import Fields, audited
from toolhost.host import Toolhost
from toolhost.text import counted
from toolhost.tools.from_openapi import Api, Choices, CreatedTool, create_tools
from toolhost.tools.import_export.files import ExportFile
from toolhost.tools.import_export.importer import ImportOptions
from toolhost.tools.import_export.kept_todo import KeptTodo
from toolhost.tools.import_export.replaying import import_if_tests_pass
from toolhost.tools.import_export.report import ImportReport


def import_exports(
    host: Toolhost,
    caller: Caller,
    files: Sequence[ExportFile],
    *,
    force: bool = False,
    grants: Sequence[str] = (),
    preview: bool = False,
    allow_failures: bool = False,
) -> ImportReport:
    options = ImportOptions(caller.actor, force, grants, preview, allow_failures)
    return import_if_tests_pass(partial(_store, host, caller, files), options, host.tests)


def _store(
    host: Toolhost, caller: Caller, files: Sequence[ExportFile], options: ImportOptions
) -> ImportReport:
    importer = host.personas.import_export
    with audited(host, caller, deferred=True) as audit:
        report = importer.import_files(files, options)
        for item in report.items:
            if item.id and item.outcome != "unchanged" and not options.preview:
                before, after = (_fields(host, item.kind, item.id, item.version - back) for back in (1, 0))
                note = f"Saved despite {counted(len(item.broken), 'failing test')}." if item.broken else ""
                audit.change(f"{item.kind}.import", item.name, before, after, note)
    return report


def import_openapi(host: Toolhost, caller: Caller, api: Api, choices: Choices) -> list[CreatedTool]:
    with audited(host, caller, deferred=True) as audit:
        store, names = host.services.connection_store, choices.connection_names.values()
        known = store.named(list(names))
        created = create_tools(api, choices, host.tools, host.services.database, caller.actor)
        for name, connection in store.named(set(names) - known.keys()).items():
            audit.change("connection.create", name, {}, connection.spec.model_dump(mode="json"))
        for tool in created:
            audit.change("tool.import", tool.tool_name, {}, _fields(host, "tool", tool.id, 1))
            tools.audit_bindings(audit, tool.tool_name, {}, host.tools.bindings(tool.id))
            tools.audit_bindings(audit, tool.tool_name, {}, store.bindings(tool.id), "connections")
        return created


def tick_off(host: Toolhost, caller: Caller, todo_id: int) -> KeptTodo:
    with audited(host, caller) as audit:
        item = host.todo.tick_off(todo_id)
        audit.event(f"{item.owner}.tick_off", item.owner_name, item.message)
        return item


def _fields(host: Toolhost, kind: str, record_id: int, version: int) -> Fields:
    if version == 0:
        return {}
    if kind == "library":
        return libraries.fields_of(host.modules.libraries.get_by_id(record_id))
    if kind == "tool":
        return tools.fields_of(host.tools.version(record_id, version).spec, version)
    return personas.fields_of(host.personas.store.version(record_id, version).spec, version)
