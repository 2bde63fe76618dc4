"""Stored tools. Every save is a version that never changes."""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import ColumnElement, bindparam, delete, select
from sqlalchemy.orm import Session, defer

from toolhost.db.base import is_id, row_by_id
from toolhost.db.database import Database
from toolhost.db.paging import PAGE_SIZE, Page, page_of
from toolhost.db.secrets import SecretBindingRow, bindings_of
from toolhost.db.tools import ToolDependencyRow, ToolRow, ToolVersionRow
from toolhost.db.versions import VersionListing, refuse_outdated_edit
from toolhost.errors import ConflictError, InvalidError, NotFoundError
from toolhost.modules.program import Compiled
from toolhost.text import clip, storable
from toolhost.tools import dependencies
from toolhost.tools.catalog import Catalogs
from toolhost.tools.spec import ADMIN_FIELDS, StoredTool, ToolSpec

if TYPE_CHECKING:
    from toolhost.connections.store import Connection
    from toolhost.modules.service import Modules

MAX_CACHED_SPECS = 5000

_tools, _versions, _uses = ToolRow.__table__.c, ToolVersionRow.__table__.c, ToolDependencyRow.__table__.c
_HEADS = select(_tools.id, _tools.version, _tools.enabled)
_HEAD_BY_NAME = _HEADS.where(_tools.tool_name == bindparam("tool_name"))
_HEAD_USED = _HEADS.where(
    _tools.id == _uses.used_id, _uses.tool_id == bindparam("tool_id"), _uses.name == bindparam("name")
)
_HEADS_BY_NAMES = select(_tools.tool_name, *_HEADS.selected_columns).where(
    _tools.tool_name.in_(bindparam("tool_names", expanding=True))
)
_SPEC = select(_versions.spec, _versions.compiled).where(
    _versions.tool_id == bindparam("tool_id"), _versions.number == bindparam("number")
)
_WITHOUT_SCRIPTS = defer(ToolVersionRow.spec), defer(ToolVersionRow.compiled)


class ToolListing(BaseModel):
    model_config = ConfigDict(from_attributes=True, defer_build=True)

    id: int
    tool_name: str
    name: str
    summary: str
    enabled: bool
    version: int
    updated_at: datetime
    unbound_aliases: list[str] = Field(default=[], description="A call that reads one of these fails.")
    unready_connections: list[str] = Field(
        default=[], description="Aliases whose connection is not bound, not connected or revoked."
    )
    held: bool = Field(
        default=False, description="Its MCP server has changed or dropped it, so its calls fail."
    )


class ToolVersion(VersionListing):
    spec: ToolSpec


class ToolStore:
    def __init__(
        self,
        database: Database,
        modules: Callable[[], "Modules"],
        attached_to: Callable[[Session, int], Sequence[str]],
        reindex: Callable[[Session, int], None],
    ) -> None:
        """Given a tool's id, `attached_to` names what uses it and `reindex` queues its documents anew."""
        self._database = database
        self._modules = modules
        self._attached_to = attached_to
        self._reindex = reindex
        self.catalogs = Catalogs(database, self.enabled)
        self._specs: dict[int, tuple[int, ToolSpec, Compiled]] = {}

    @property
    def modules(self) -> "Modules":
        return self._modules()

    def check_syntax(self, script: str) -> None:
        """Also that its imports exist. This takes a moment, so it comes before the transaction that saves."""
        self._modules().check(script)

    def get(self, tool_name: str) -> StoredTool:
        """Asks the database each time which version is current, so an edit made elsewhere shows at once."""
        head = self._database.first_row(_HEAD_BY_NAME, {"tool_name": tool_name})
        tool = head and self._tool_at(head)
        if not tool:
            raise _unknown_name(tool_name)
        return tool

    def get_named(self, tool_names: Sequence[str]) -> Sequence[StoredTool]:
        """As `get` for each, in one query."""
        with self._database.connect() as connection:
            heads = connection.execute(_HEADS_BY_NAMES, {"tool_names": tool_names}).all()
        found = {name: tool for name, *head in heads if (tool := self._tool_at(head))}
        if missing := [name for name in tool_names if name not in found]:
            raise _unknown_name(missing[0])
        return [found[name] for name in tool_names]

    def get_by_id(self, tool_id: int) -> StoredTool:
        if found := self.get_many([tool_id]):
            return found[0]
        raise _unknown_id(tool_id)

    def used_by(self, tool_id: int | None, name: str) -> StoredTool:
        """The tool that a name under `uses` stands for, which may have been renamed since."""
        head = tool_id and self._database.first_row(_HEAD_USED, {"tool_id": tool_id, "name": name})
        return (head and self._tool_at(head)) or self.get(name)

    def get_many(self, tool_ids: Iterable[int]) -> Sequence[StoredTool]:
        """In the order asked for, disabled ones too. Unknown ids are left out."""
        wanted = [tool_id for tool_id in tool_ids if is_id(tool_id)]
        found = {tool.id: tool for tool in self._tools_where(_tools.id.in_(wanted))}
        return [found[tool_id] for tool_id in wanted if tool_id in found]

    def enabled(self) -> Sequence[StoredTool]:
        """Every enabled tool, by tool_name."""
        return self._tools_where(_tools.enabled)

    def unbound_aliases(self, tool_names: Iterable[str]) -> dict[str, list[str]]:
        """By tool_name, for the tools that declare an alias which has no secret."""
        named = self._tools_where(_tools.tool_name.in_(set(tool_names)))
        query = select(SecretBindingRow.tool_id, SecretBindingRow.alias)
        with self._database.connect() as connection:
            rows = connection.execute(query.where(SecretBindingRow.tool_id.in_([tool.id for tool in named])))
            bound = {(tool_id, alias) for tool_id, alias in rows}
        return {
            tool.spec.tool_name: aliases
            for tool in named
            if (aliases := [alias for alias in tool.spec.secret_aliases if (tool.id, alias) not in bound])
        }

    def unready_connections(self, tool_names: Iterable[str]) -> dict[str, dict[str, "Connection | None"]]:
        """By tool_name and alias, those that a call cannot use. None is an alias that is not bound."""
        named = self._tools_where(_tools.tool_name.in_(set(tool_names)))
        specs = {tool.id: tool.spec for tool in named if tool.spec.connections}
        if not specs:
            return {}
        from toolhost.connections.store import ConnectionStore

        declared = {tool_id: spec.connections for tool_id, spec in specs.items()}
        unready = ConnectionStore(self._database).unready(declared)
        return {specs[tool_id].tool_name: aliases for tool_id, aliases in unready.items()}

    def _held(self, tool_ids: Iterable[int]) -> set[int]:
        tools = self._tools_where(_tools.id.in_(set(tool_ids)))
        accepted = {tool.id: tool.spec.mcp for tool in tools if tool.spec.mcp}
        if not accepted:
            return set()
        from toolhost.connections.mcp.listings import Listings

        return Listings(self._database).differing(accepted)

    def list(
        self, *, search: str = "", after: str | None = None, limit: int = PAGE_SIZE
    ) -> Page[ToolListing]:
        """By tool_name. Each word of `search` must be in a name, the summary or the description."""
        words = storable(search[:200]).casefold().split()
        query = select(ToolRow).where(*(ToolRow.keywords.contains(word, autoescape=True) for word in words))
        with self._database.read() as session:
            page = page_of(
                session, query, ToolRow.tool_name, ToolListing.model_validate, after=after, limit=limit
            )
        unbound = self.unbound_aliases(tool.tool_name for tool in page.items)
        unready = self.unready_connections(tool.tool_name for tool in page.items)
        held = self._held(tool.id for tool in page.items)
        for tool in page.items:
            tool.held = tool.id in held
            tool.unready_connections = [*unready.get(tool.tool_name, ())]
            tool.unbound_aliases = unbound.get(tool.tool_name, [])
        return page

    def versions(
        self, tool_id: int, *, after: str | None = None, limit: int = PAGE_SIZE
    ) -> Page[VersionListing]:
        """Newest first."""
        query = select(ToolVersionRow).options(*_WITHOUT_SCRIPTS).filter_by(tool_id=tool_id)
        key, shape = ToolVersionRow.number, VersionListing.model_validate
        with self._database.read() as session:
            return page_of(session, query, key, shape, after=after, limit=limit, descending=True)

    def version(self, tool_id: int, number: int) -> ToolVersion:
        with self._database.read() as session:
            return _version(session, tool_id, number)

    def save(
        self,
        spec: ToolSpec,
        *,
        author: str,
        tool_id: int | None = None,
        base_version: int | None = None,
    ) -> StoredTool:
        """Creates a tool, or with `tool_id` updates one. `base_version` is the version that was edited."""
        self.check_syntax(spec.script)
        with self._database.write() as session:
            return self.save_in(session, spec, author=author, tool_id=tool_id, base_version=base_version)

    def restore(
        self, tool_id: int, number: int, *, author: str, base_version: int | None = None
    ) -> StoredTool:
        """Saves an old version as the newest. ADMIN_FIELDS and tags stay, so no revoked right comes back."""
        with self._database.write() as session:
            current = _version(session, tool_id, _locked_row(session, tool_id).version).spec
            kept = {key: getattr(current, key) for key in (*ADMIN_FIELDS, "tags")}
            spec = _version(session, tool_id, number).spec.changed(**kept)
            return self.save_in(
                session, spec, author=author, tool_id=tool_id, base_version=base_version, restored=number
            )

    def update(self, tool_name: str, change: Callable[[ToolSpec], ToolSpec], *, author: str) -> StoredTool:
        """Changes settings, not the script, of whichever version is current."""
        with self._database.write() as session:
            tool = self.find_in(session, tool_name)
            if tool is None:
                raise _unknown_name(tool_name)
            return self.save_in(session, change(tool.spec), author=author, tool_id=tool.id)

    def bindings(self, tool_id: int) -> dict[str, str]:
        """The names of secrets, by alias. Unlike the vault, this needs no secret key."""
        with self._database.connect() as connection:
            return dict(connection.execute(bindings_of(tool_id)).all())

    def set_enabled(self, tool_id: int, enabled: bool) -> None:
        with self._database.write() as session:
            _locked_row(session, tool_id).enabled = enabled

    def delete(self, tool_id: int) -> None:
        with self._database.write() as session:
            row = _locked_row(session, tool_id)
            if users := self._attached_to(session, tool_id):
                raise ConflictError(f"{row.tool_name} is attached to {', '.join(users)}. Detach it first.")
            if users := dependencies.users_of(session, tool_id):
                raise ConflictError(
                    f"{row.tool_name} is called by {', '.join(users)}. Change their `uses` first."
                )
            _tell_keys(session, row.tool_name, None)
            session.delete(row)
        self._specs.pop(tool_id, None)

    def find_in(self, session: Session, tool_name: str) -> StoredTool | None:
        """Inside the caller's transaction, which then holds the tool until it ends."""
        row = session.scalar(select(ToolRow).filter_by(tool_name=tool_name).with_for_update())
        if row is None:
            return None
        return StoredTool(_version(session, row.id, row.version).spec, row.id, row.version, row.enabled)

    def save_in(
        self,
        session: Session,
        spec: ToolSpec,
        *,
        author: str,
        tool_id: int | None = None,
        base_version: int | None = None,
        restored: int | None = None,
    ) -> StoredTool:
        """`save` inside the caller's transaction. The caller has checked the syntax before it began."""
        row = ToolRow(version=0, enabled=True) if tool_id is None else _locked_row(session, tool_id)
        is_cut_anew, compiled = False, None
        if tool_id is not None:
            current = _version(session, tool_id, row.version)
            if current.spec == spec:
                return StoredTool(spec, row.id, row.version, row.enabled)
            refuse_outdated_edit(row.tool_name, current, base_version)
            _refuse_own_types(current.spec, spec)
            is_cut_anew = _chunking(current.spec) != _chunking(spec)
            _tell_keys(session, row.tool_name, spec.tool_name)
            if restored or current.spec.script == spec.script:
                earlier = select(ToolVersionRow.compiled).filter_by(
                    tool_id=tool_id, number=restored or row.version
                )
                compiled = Compiled.from_stored(spec.script, session.scalar(earlier))
        _refuse_taken_names(session, spec, tool_id)
        compiled = compiled or self._modules().compiler.compile(spec.script)
        if compiled.imports:
            self._modules().hold_imports(session, compiled)

        row.tool_name, row.name, row.summary = spec.tool_name, spec.name, spec.summary
        row.keywords = "\n".join(
            [spec.tool_name, spec.name, spec.summary, spec.description, *spec.tags]
        ).casefold()
        row.imports = compiled.origins or None
        row.version += 1
        session.add(row)
        session.flush()
        stored = {"spec": spec.model_dump(mode="json"), "compiled": compiled.stored()}
        session.add(ToolVersionRow(tool_id=row.id, number=row.version, author=author, **stored))
        dependencies.note_uses(session, row.id, spec)
        dropped = SecretBindingRow.alias.not_in(spec.secret_aliases)
        session.execute(delete(SecretBindingRow).where(SecretBindingRow.tool_id == row.id, dropped))
        if tool_id is not None:
            _unbind_dropped_connections(session, tool_id, spec)
        if is_cut_anew:
            self._reindex(session, row.id)
        return StoredTool(spec, row.id, row.version, row.enabled)

    def _tools_where(self, condition: ColumnElement[bool]) -> Sequence[StoredTool]:
        with self._database.connect() as connection:
            heads = connection.execute(_HEADS.where(condition).order_by(_tools.tool_name)).all()
        return [tool for head in heads if (tool := self._tool_at(head))]

    def _tool_at(self, head: Sequence[Any]) -> StoredTool | None:
        """None if the tool was deleted a moment ago."""
        tool_id, version, enabled = head
        cached = self._specs.get(tool_id)
        if cached is None or cached[0] != version:
            stored = self._database.first_row(_SPEC, {"tool_id": tool_id, "number": version})
            if stored is None:
                return None
            spec = ToolSpec.model_validate(stored[0])
            cached = (version, spec, Compiled.from_stored(spec.script, stored[1]))
            if len(self._specs) >= MAX_CACHED_SPECS:
                self._specs.clear()
            if not self._database.in_transaction:
                self._specs[tool_id] = cached
        return StoredTool(cached[1], tool_id, version, enabled, compiled=cached[2])


def _tell_keys(session: Session, old: str, new: str | None) -> None:
    # Here, because a run does not need the tables that it loads.
    from toolhost.accounts.key_scopes import follow_name

    follow_name(session, "tools", old, new)


def _unbind_dropped_connections(session: Session, tool_id: int, spec: ToolSpec) -> None:
    from toolhost.db.connections import ConnectionBindingRow

    dropped = ConnectionBindingRow.alias.not_in(spec.connections)
    session.execute(delete(ConnectionBindingRow).where(ConnectionBindingRow.tool_id == tool_id, dropped))


def _refuse_own_types(before: ToolSpec, after: ToolSpec) -> None:
    is_retyped = any(
        getattr(before, key) != getattr(after, key) for key in ("parameters", "structs", "returns")
    )
    if after.mcp and after.mcp == before.mcp and is_retyped:
        raise InvalidError(f"The types of {after.tool_name} come from its MCP server, and cannot be changed.")


def _chunking(spec: ToolSpec) -> tuple[int, int]:
    return spec.rag_chunk_tokens, spec.rag_chunk_overlap_tokens


def _unknown_name(tool_name: str) -> NotFoundError:
    return NotFoundError(f"No tool is named {clip(tool_name, 100)!r}.")


def _unknown_id(tool_id: int) -> NotFoundError:
    return NotFoundError(f"No tool has the id {tool_id}.")


def _locked_row(session: Session, tool_id: int) -> ToolRow:
    row = row_by_id(session, ToolRow, tool_id, lock=True)
    if row is None:
        raise _unknown_id(tool_id)
    return row


def _version(session: Session, tool_id: int, number: int) -> ToolVersion:
    query = select(ToolVersionRow).filter_by(tool_id=tool_id, number=number)
    row = session.scalar(query) if is_id(tool_id) and is_id(number) else None
    if row is None:
        raise NotFoundError(f"The tool has no version {number}.")
    return ToolVersion.model_validate(row)


def _refuse_taken_names(session: Session, spec: ToolSpec, tool_id: int | None) -> None:
    same = (ToolRow.tool_name == spec.tool_name) | (ToolRow.name == spec.name)
    for other in session.scalars(select(ToolRow).where(same, ToolRow.id != tool_id)):
        if other.tool_name == spec.tool_name:
            raise ConflictError(f"A tool with the tool_name {spec.tool_name!r} already exists.")
        raise ConflictError(f"The tool {other.tool_name} already has the name {spec.name!r}.")
