"""Stores the contents of export files: all of them, or nothing."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cache

from sqlalchemy import select
from sqlalchemy.orm import Session

from toolhost.db.connections import ConnectionBindingRow
from toolhost.db.database import Database
from toolhost.db.models import ModelRow
from toolhost.db.secrets import SecretBindingRow
from toolhost.documents.owners import Owner
from toolhost.errors import ConflictError, InvalidError, OutdatedError, ScriptSyntaxError
from toolhost.limits import Limits
from toolhost.modules.program import link
from toolhost.tools.import_export.files import ExportFile
from toolhost.tools.import_export.kept_todo import keep_todo
from toolhost.tools.import_export.reading import IncomingTool, tools_in
from toolhost.tools.import_export.report import Imported, ImportReport, Outcome, changes_between
from toolhost.tools.import_export.safety import stricter_settings
from toolhost.tools.import_export.source import create_libraries
from toolhost.tools.import_export.tags import TagUsers, tags_not_taken, users_of_tags
from toolhost.tools.import_export.todo import left_to_do
from toolhost.tools.import_export.writing import CHUNK_FIELDS
from toolhost.tools.spec import Tool, ToolSpec
from toolhost.tools.store import ToolStore
from toolhost.variables import Variables

# Some kinds of export file have no place for these.
_KEPT_UNLESS_MENTIONED = ("secret_contracts", "loading_message", "tags", *CHUNK_FIELDS)


@dataclass(frozen=True)
class ImportOptions:
    author: str
    force: bool = False
    grants: Sequence[str] = ()
    """Given to every tool in the files."""
    preview: bool = False
    """Report, and keep nothing. A clash is then an outcome, not an error."""
    allow_failures: bool = False
    """Replace a tool even if that breaks its saved tests."""
    tested: ImportReport | None = None
    """The preview on which the tests were replayed. The import must do just what it did."""

    def outcome_of_replacing(self, clash: str) -> Outcome:
        """For something that is stored and differs. Raises `clash` where the import must stop."""
        if self.force:
            return "updated"
        if self.preview:
            return "clash"
        raise ConflictError(f"{clash} Force the import (--force) to save the file's as a new version.")


PersonaWriter = Callable[[Session, ExportFile, ImportOptions], Imported]
"""Stores a file's persona in the given transaction, where the tools of all the files already are."""


class Importer:
    def __init__(
        self, database: Database, tools: ToolStore, limits: Limits, write_persona: PersonaWriter | None = None
    ) -> None:
        self._database = database
        self._tools = tools
        self._limits = limits
        self._write_persona = write_persona

    def run(self, files: Sequence[ExportFile], options: ImportOptions) -> ImportReport:
        tools = _distinct(tool for file in files for tool in tools_in(file))
        libraries = [library for tool in tools for library in tool.libraries]
        # Outside the transaction where that can be, as it takes a moment.
        self._check_syntax(tool for tool in tools if not tool.libraries)
        # The libraries' store joins only a transaction of this kind.
        with self._database.transaction() if libraries else nullcontext(), self._database.write() as session:
            # Begins the savepoint that a preview goes back to.
            session.connection()
            items = create_libraries(libraries, self._tools.modules, options.author) if libraries else []
            self._check_syntax(tool for tool in tools if tool.libraries)
            tag_users = users_of_tags(session)
            items += [self._write_tool(session, tool, options, tag_users) for tool in tools]
            for file in files:
                if file.persona is None:
                    continue
                if self._write_persona is None:
                    raise InvalidError(f"{file.name} holds a persona, and only tools can be imported here.")
                items.append(self._write_persona(session, file, options))
            if options.tested:
                _take_verdicts(items, options.tested)
            for item in items:
                if item.outcome != "unchanged" and item.kind != "library":
                    keep_todo(session, item)
            if options.preview:
                session.rollback()
        for item in items:
            if options.preview and item.outcome == "created":
                item.id = None
        return ImportReport(items=items, preview=options.preview)

    def _check_syntax(self, tools: Iterable[IncomingTool]) -> None:
        for tool in tools:
            try:
                self._tools.check_syntax(tool.spec.script)
            except ScriptSyntaxError as error:
                message = f"{tool.source}, tool {tool.spec.tool_name}: {error.reason}"
                raise ScriptSyntaxError(message, error.line, error.column) from None

    def _write_tool(
        self, session: Session, incoming: IncomingTool, options: ImportOptions, tag_users: TagUsers
    ) -> Imported:
        spec, name = incoming.spec, incoming.spec.tool_name
        outcome: Outcome = "created"
        stored = self._tools.find_in(session, name)
        # A new tool begins with no rights, and may run beside others if its file says so.
        bare = {"requires_approval": False, "approver": "admin", "allowed_hosts": ()}
        before = stored.spec if stored else spec.changed(**bare)
        settings = stricter_settings(before, incoming.settings, self._limits)
        settings["grants"] += options.grants
        withheld = (set(spec.tags) & set(tag_users)).difference(stored.spec.tags if stored else ())
        spec = _over(before, spec)
        spec = spec.changed(**settings, tags=[tag for tag in spec.tags if tag not in withheld])
        changes = changes_between(before, spec)
        if stored and spec != before.changed(grants=(*before.grants, *options.grants)):
            fields = ", ".join(change.field for change in changes)
            clash = f"{incoming.source}: the tool {name} already exists, and differs in: {fields}."
            outcome = options.outcome_of_replacing(clash)
        elif stored:
            outcome = "updated" if changes else "unchanged"
        tool = self._tools.save_in(
            session, spec, author=options.author, tool_id=stored.id if stored else None
        )

        modules = self._tools.modules
        # Not `modules.program`, which would keep what may yet be rolled back.
        find = cache(modules.finder())
        program = link(modules.compiler.compile(spec.script), find)
        todo = left_to_do(
            incoming,
            spec,
            authored=program.authored,
            bound=session.scalars(select(SecretBindingRow.alias).filter_by(tool_id=tool.id)).all(),
            connected=session.scalars(select(ConnectionBindingRow.alias).filter_by(tool_id=tool.id)).all(),
            documents=Owner("tool", tool.id).filenames(session),
            has_model=session.scalar(select(ModelRow.id).limit(1)) is not None,
            variables=Variables(self._database),
        )
        todo += tags_not_taken(name, withheld, tag_users)
        item = Imported(
            kind="tool",
            name=name,
            outcome=outcome,
            id=tool.id,
            version=tool.version,
            changes=changes,
            todo=todo,
        )
        if not (stored and changes):
            return item
        # By then a preview has dropped the libraries that it made, but `find` remembers them.
        return item.replacing(stored, Tool(spec, tool.id, find_module=find))


def _take_verdicts(items: list[Imported], tested: ImportReport) -> None:
    # In order, since two files may hold one persona.
    earlier = iter(tested.items)
    for item in items:
        seen = next((one for one in earlier if (one.kind, one.name) == (item.kind, item.name)), None)
        if seen is None or (seen.version, seen.changes) != (item.version, item.changes):
            raise OutdatedError(f"Nothing was imported, since {item.name} has changed meanwhile. Try again.")
        item.tests, item.broken = seen.tests, seen.broken


def _distinct(incoming: Iterable[IncomingTool]) -> list[IncomingTool]:
    """Each tool once, though a persona's file repeats it."""
    by_name: dict[str, IncomingTool] = {}
    for tool in incoming:
        name = tool.spec.tool_name
        by_name[name] = _the_fuller(by_name[name], tool) if name in by_name else tool
    # In one order, so that two imports cannot each hold a tool that the other waits for.
    return [by_name[name] for name in sorted(by_name)]


def _over(earlier: ToolSpec, later: ToolSpec) -> ToolSpec:
    unmentioned = [key for key in _KEPT_UNLESS_MENTIONED if key not in later.model_fields_set]
    return later.changed(**{key: getattr(earlier, key) for key in unmentioned})


def _the_fuller(first: IncomingTool, second: IncomingTool) -> IncomingTool:
    fuller, other = sorted([first, second], key=lambda tool: -len(tool.spec.model_fields_set))
    disagree = any(fuller.settings.get(key, value) != value for key, value in other.settings.items())
    if disagree or _over(fuller.spec, other.spec) != fuller.spec:
        raise ConflictError(
            f"{first.source} and {second.source} hold different tools named {first.spec.tool_name}."
        )
    left_out = tuple(dict.fromkeys((*fuller.left_out, *other.left_out)))
    return replace(fuller, settings=other.settings | fuller.settings, left_out=left_out)
