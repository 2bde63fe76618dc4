"""Persona files in Discourse's format, imported together with tool files."""

import json
import shlex
from collections.abc import Iterator, Sequence
from typing import Any

from pydantic import BaseModel
from sqlalchemy import select
from sqlalchemy.orm import Session

from toolhost.connections.store import ConnectionStore
from toolhost.db.base import now
from toolhost.db.database import Database
from toolhost.db.models import ModelRow
from toolhost.documents.owners import Owner
from toolhost.documents.values import MAX_HITS
from toolhost.errors import InvalidError, NotFoundError
from toolhost.limits import Limits
from toolhost.personas.builtin_catalog import OUR_BUILTINS, builtin_names
from toolhost.personas.mcp_servers import McpServerEntry, PersonaServers
from toolhost.personas.spec import CUSTOM_PREFIX, AttachedTool, Persona, ResponseField
from toolhost.personas.store import PersonaStore
from toolhost.text import clip, storable
from toolhost.tools.import_export.classic import exported_entry
from toolhost.tools.import_export.coercion import filled, is_blank, left_out
from toolhost.tools.import_export.files import ExportFile
from toolhost.tools.import_export.importer import Importer, ImportOptions
from toolhost.tools.import_export.reading import (
    chunk_sizes,
    document_names,
    our_additions,
    our_fields,
    tools_in,
)
from toolhost.tools.import_export.report import Imported, ImportReport, Outcome, Todo, changes_between
from toolhost.tools.import_export.todo import documents_to_upload
from toolhost.tools.import_export.writing import CHUNK_FIELDS, EXTRA_KEY, FORMAT
from toolhost.tools.store import ToolStore
from toolhost.validation import invalid_input

DISCOURSE_FIELDS = (
    "name",
    "description",
    "system_prompt",
    "examples",
    "temperature",
    "top_p",
    "response_format",
)
OUR_FIELDS = (
    "tool_tags",
    "tool_mode",
    "forced_tool_count",
    "max_rounds",
    "thinking_effort",
    "thinking_message",
    "show_thinking",
)
# Discourse has these, but leaves them out of its export files. They are written under its names.
_SETTINGS = (*CHUNK_FIELDS, "rag_conversation_chunks", "vision_enabled", "vision_max_pixels")
# A file can take these away, and never give them.
_SWITCHES = (
    "enabled",
    "allow_topic_mentions",
    "allow_personal_messages",
    "allow_chat_channel_mentions",
    "allow_chat_direct_messages",
)
_ACCESS = (*_SWITCHES, "allowed_groups")
_EVALUATOR = "JavascriptEvaluator"
_ACCOUNT = "forum_username"

_USED_OPTIONS = {name: set[str]() for name in OUR_BUILTINS} | {
    "Search": {"base_query", "max_results"},
    "WebBrowser": {"allowed_hosts"},
}
_OLD_NAMES = {"Categories": "ListCategories", "Tags": "ListTags"}


class _Lists(BaseModel):
    """What must be walked to be tidied, with the empty rows that Discourse's editor leaves."""

    examples: list[list[Any] | None] = []
    response_format: list[dict[str, Any] | None] = []
    tools: list[Any] = []
    mcp_servers: list[McpServerEntry] = []


class ImportExport:
    def __init__(self, database: Database, tools: ToolStore, store: PersonaStore, limits: Limits) -> None:
        self._importer = Importer(database, tools, limits, self._write)
        self._database = database
        self._tools = tools
        self._store = store
        self._servers = PersonaServers(ConnectionStore(database), tools)

    def import_files(self, files: Sequence[ExportFile], options: ImportOptions) -> ImportReport:
        """Tool and persona files: all of them, or nothing."""
        return self._importer.run(files, options)

    def export(self, persona: str | int) -> dict[str, Any]:
        stored = self._store.get(persona)
        spec = stored.spec
        written = spec.model_dump(mode="json", include=set(DISCOURSE_FIELDS), exclude_none=True)
        agent = {
            field: None if is_blank(written.get(field)) else written[field] for field in DISCOURSE_FIELDS
        }
        ours = spec.model_dump(mode="json", include=set(OUR_FIELDS), exclude_defaults=True)
        agent |= spec.model_dump(include=set(_SETTINGS), exclude_defaults=True)
        with self._database.read() as session:
            if filenames := Owner("persona", stored.id).filenames(session):
                agent["rag_uploads"] = [{"original_filename": name} for name in sorted(filenames)]
        # Discourse requires a description.
        agent["description"] = agent["description"] or spec.name
        servers, tools = self._servers.exported(spec.tools)
        agent["mcp_servers"] = [server.model_dump() for server in servers]
        agent["tools"] = [tool.as_in_discourse() for tool in tools]
        custom = [
            exported_entry(self._tools.get(tool.name), self._tools.modules)
            for tool in tools
            if not tool.builtin
        ]
        return {
            "meta": {"version": "1.0", "exported_at": f"{now():%Y-%m-%dT%H:%M:%SZ}"},
            "agent": {**agent, EXTRA_KEY: {"format": FORMAT, **ours}},
            "custom_tools": [{"identifier": entry["tool_name"], **entry} for entry in custom],
        }

    def _write(self, session: Session, file: ExportFile, options: ImportOptions) -> Imported:
        todo = [Todo(kind="changed", message=note) for note in file.notes]
        with invalid_input(f"{file.name}, persona"):
            spec, access, documents = _read(file, todo, self._servers)
        outcome: Outcome = "created"
        if stored := self._store.find_in(session, spec.name):
            from_file = {*DISCOURSE_FIELDS, "tools", *spec.model_fields_set}
            if spec.description == spec.name and not stored.spec.description:
                from_file.remove("description")
            if self._servers.exported(stored.spec.tools) == self._servers.exported(spec.tools):
                # A file does not say where the tools of MCP servers stand among the others.
                from_file.remove("tools")
            spec = stored.spec.changed(**{field: getattr(spec, field) for field in from_file})
        spec = _with_stricter_access(spec, access, todo)
        if stored:
            clash = f"A persona named '{spec.name}' already exists, and {file.name} differs."
            outcome = "unchanged" if spec == stored.spec else options.outcome_of_replacing(clash)
        try:
            saved = self._store.save_in(
                session, spec, author=options.author, persona_id=stored.id if stored else None
            )
        except NotFoundError as error:
            raise InvalidError(f"{file.name}: {error}") from None

        command = f"toolhost docs add --persona {shlex.quote(spec.name)} FILE..."
        todo += documents_to_upload(documents, Owner("persona", saved.id).filenames(session), command)
        if session.scalar(select(ModelRow.id).limit(1)) is None:
            todo.append(Todo(kind="model", message="Add a model on the Models page, or: toolhost model add"))
        if not stored:
            message = (
                f"It is for {'staff only' if spec.allowed_groups else 'no group'}, and is off in the forum. "
                "Change that on the Access tab, or: "
                f"toolhost persona set {shlex.quote(spec.name)} --group GROUP --mentions"
            )
            todo.append(Todo(kind="changed", message=message))
        return Imported(
            kind="persona",
            name=spec.name,
            outcome=outcome,
            id=saved.id,
            version=saved.version,
            changes=changes_between(stored.spec, spec) if stored else [],
            todo=todo,
        )


def _with_stricter_access(spec: Persona, wanted: dict[str, Any], todo: list[Todo]) -> Persona:
    asked = spec.changed(**wanted)
    if (account := asked.forum_username) and account != spec.forum_username:
        message = (
            f"It spoke as @{account}. To go on with that, switch the agent off in Discourse, and use the "
            f"Access tab, or: toolhost persona set {shlex.quote(spec.name)} --account {account}"
        )
        todo.append(Todo(kind="dropped", message=message))
    # With no group in common, neither list is the stricter.
    shared = set(spec.allowed_groups) & set(asked.allowed_groups)
    spec = spec.changed(
        **{switch: getattr(spec, switch) and getattr(asked, switch) for switch in _SWITCHES},
        allowed_groups=shared if shared or not asked.allowed_groups else spec.allowed_groups,
    )
    for key in wanted:
        if key != _ACCOUNT and (kept := getattr(spec, key)) != getattr(asked, key):
            message = (
                f"The imported {key} ({json.dumps(getattr(asked, key))}) allows more than is set here, "
                f"so the persona has {json.dumps(kept)}. "
                "To change that, use the persona's Access tab, or see: toolhost persona set --help"
            )
            todo.append(Todo(kind="dropped", message=message))
    return spec


def _read(
    file: ExportFile, todo: list[Todo], servers: PersonaServers
) -> tuple[Persona, dict[str, Any], Sequence[str]]:
    """The persona, what the file says of who may use it, and the names of its documents."""
    if not isinstance(entry := file.persona, dict):
        raise InvalidError(f"{file.name}: the persona must be a JSON object.")
    lists = _Lists.model_validate(filled(entry, _Lists.model_fields))
    examples = [pair for pair in lists.examples if pair and not all(map(is_blank, pair))]
    formats = [
        filled(row, ResponseField.model_fields)
        for row in lists.response_format
        if row and not is_blank(row.get("key"))
    ]
    own = our_fields(entry, (*OUR_FIELDS, *_ACCESS, _ACCOUNT), file.name)
    fields = {"name": ""} | filled(entry, DISCOURSE_FIELDS) | filled(own, OUR_FIELDS) | _settings(entry, todo)
    tools = list(_attached(lists.tools, file, todo))
    named = {tool["name"] for tool in tools}
    tools += [dict(tool) for tool in servers.attached(lists.mcp_servers, todo) if tool.name not in named]
    if evaluators := [tool for tool in tools if tool["name"] == _EVALUATOR and "builtin" not in tool]:
        tools, fields = [tool for tool in tools if tool not in evaluators], {"tool_mode": "code"} | fields
        todo.append(Todo(kind="changed", message=f"{_EVALUATOR} has become the tool mode `code`."))
    todo += [Todo(kind="dropped", message=message) for message in _left_out_of(file, entry, lists)]
    spec = Persona.model_validate(fields | {"examples": examples, "response_format": formats, "tools": tools})
    return spec, {key: own[key] for key in (*_ACCESS, _ACCOUNT) if key in own}, document_names(entry)


def _settings(entry: dict[str, Any], todo: list[Todo]) -> dict[str, Any]:
    changes: list[str] = []
    settings = filled(entry, set(_SETTINGS) - set(CHUNK_FIELDS)) | chunk_sizes(entry, changes)
    if isinstance(count := settings.get("rag_conversation_chunks"), int) and count > MAX_HITS:
        settings["rag_conversation_chunks"] = MAX_HITS
        changes.append(f"It gets at most {MAX_HITS} fragments with a question, not {count}.")
    todo += [Todo(kind="changed", message=change) for change in changes]
    return settings


def _left_out_of(file: ExportFile, entry: dict[str, Any], lists: _Lists) -> Iterator[str]:
    ours = (*OUR_FIELDS, *_ACCESS, _ACCOUNT)
    yield from left_out(file.document, ("meta", "agent", "persona", "custom_tools"), " beside the persona")
    yield from left_out(
        entry, (*DISCOURSE_FIELDS, *_SETTINGS, *_Lists.model_fields, *ours, "rag_uploads", EXTRA_KEY)
    )
    yield from left_out(our_additions(entry, file.name), (*ours, "format"), f" under `{EXTRA_KEY}`")
    for row in lists.response_format:
        yield from left_out(row, ResponseField.model_fields, " of response_format")


def _attached(references: list[Any], file: ExportFile, todo: list[Todo]) -> Iterator[dict[str, object]]:
    entries = zip(file.document.get("custom_tools") or [], tools_in(file), strict=True)
    tool_names = {str(entry.get("identifier")): tool.spec.tool_name for entry, tool in entries}
    for reference in references:
        if isinstance(reference, dict):
            # As REST has it.
            reference = AttachedTool.model_validate(reference).as_in_discourse()
        parts = reference if isinstance(reference, list) else [reference]
        name, options, forced, *_ = (*parts, None, None, None)
        if is_blank(name):
            continue
        name, forced = str(name).strip(), forced or False
        if name.startswith(CUSTOM_PREFIX):
            name = name.removeprefix(CUSTOM_PREFIX)
            if isinstance(options, dict):
                for unused in filled(options, options):
                    _note_dropped(todo, f"{name}'s option", unused)
            yield {"name": tool_names.get(name, name), "builtin": False, "forced": forced}
        elif (name := _todays_name(name)) in {*builtin_names(), _EVALUATOR}:
            yield {"name": name, "options": _used_options(name, options or {}, todo), "forced": forced}
        else:
            _note_dropped(todo, "The built-in tool", name)


def _todays_name(tool: str) -> str:
    name = tool if tool in builtin_names() else tool.removesuffix("Command").removesuffix("Tool")
    return _OLD_NAMES.get(name, name)


def _used_options(tool: str, options: object, todo: list[Todo]) -> object:
    if not isinstance(options, dict) or tool not in _USED_OPTIONS:
        return options
    for unused in sorted(filled(options, options).keys() - _USED_OPTIONS[tool]):
        _note_dropped(todo, f"{tool}'s option", unused)
    return filled(options, _USED_OPTIONS[tool])


def _note_dropped(todo: list[Todo], what: str, name: object) -> None:
    message = f"{what} {storable(clip(str(name), 100))} was left out: toolhost does not have it."
    todo.append(Todo(kind="dropped", message=message))
