"""Stored personas. Every save is a version that never changes."""

from collections.abc import Callable, Sequence
from functools import partial

from sqlalchemy import ColumnElement, bindparam, delete, false, select, update
from sqlalchemy.orm import Session, defer

from toolhost.accounts.key_scopes import follow_name
from toolhost.db.automations import automations_asking
from toolhost.db.base import is_id, table_of
from toolhost.db.conversations import ConversationRow
from toolhost.db.database import Database
from toolhost.db.paging import PAGE_SIZE, Page, page_of
from toolhost.db.personas import PersonaRow, PersonaToolRow, PersonaVersionRow
from toolhost.db.tools import ToolRow
from toolhost.db.versions import VersionListing, refuse_outdated_edit
from toolhost.errors import ConflictError, InvalidError, NotFoundError
from toolhost.models.store import model_row
from toolhost.personas.builtin_catalog import load_builtin
from toolhost.personas.spec import Persona, StoredPersona
from toolhost.text import clip

# Built once, as each turn needs them.
_BY_NAME = select(PersonaRow).filter_by(name=bindparam("name"))
_VERSION = select(table_of(PersonaVersionRow)).filter_by(
    persona_id=bindparam("id"), number=bindparam("number")
)
_tools = table_of(ToolRow).c
_TOOL_NAMES = select(_tools.id, _tools.tool_name).where(_tools.id.in_(bindparam("ids", expanding=True)))


class PersonaVersion(VersionListing):
    spec: Persona


class PersonaStore:
    """A persona is named by its name or its id."""

    def __init__(self, database: Database, reindex: Callable[[Session, int], None]) -> None:
        self._database = database
        self._reindex = reindex

    def get(self, persona: str | int) -> StoredPersona:
        with self._database.read() as session:
            return _current(session, _row(session, persona))

    def find(self, persona: str | int) -> StoredPersona | None:
        with self._database.read() as session:
            row = session.scalar(select(PersonaRow).where(_is(persona)))
            return _current(session, row) if row else None

    def all(self) -> Sequence[StoredPersona]:
        with self._database.read() as session:
            return [
                _current(session, row)
                for row in session.scalars(select(PersonaRow).order_by(PersonaRow.name))
            ]

    def forum_usernames(self) -> set[str]:
        """The personas' own accounts, in lower case. One query, as each webhook asks."""
        is_current = (PersonaVersionRow.persona_id == PersonaRow.id) & (
            PersonaVersionRow.number == PersonaRow.version
        )
        names = select(PersonaVersionRow.spec["forum_username"].as_string()).join(PersonaRow, is_current)
        with self._database.read() as session:
            return {name.lower() for name in session.scalars(names) if name}

    def enabled(self) -> Sequence[StoredPersona]:
        return [persona for persona in self.all() if persona.spec.enabled]

    def list(
        self, *, search: str = "", after: str | None = None, limit: int = PAGE_SIZE
    ) -> Page[StoredPersona]:
        query = select(PersonaRow).where(PersonaRow.name.icontains(search.strip(), autoescape=True))
        with self._database.read() as session:
            return page_of(
                session, query, PersonaRow.name, partial(_current, session), after=after, limit=limit
            )

    def versions(
        self, persona: str | int, *, after: str | None = None, limit: int = PAGE_SIZE
    ) -> Page[VersionListing]:
        """Newest first."""
        with self._database.read() as session:
            query = select(PersonaVersionRow).filter_by(persona_id=_row(session, persona).id)
            query, shape = query.options(defer(PersonaVersionRow.spec)), VersionListing.model_validate
            return page_of(
                session, query, PersonaVersionRow.number, shape, after=after, limit=limit, descending=True
            )

    def version(self, persona: str | int, number: int) -> PersonaVersion:
        with self._database.read() as session:
            return _version(session, _row(session, persona), number)

    def save(
        self, spec: Persona, *, author: str, persona_id: int | None = None, base_version: int | None = None
    ) -> StoredPersona:
        """Creates a persona, or with `persona_id` updates one. `base_version` is the one that was edited."""
        with self._database.write() as session:
            return self.save_in(
                session, spec, author=author, persona_id=persona_id, base_version=base_version
            )

    def update(
        self, persona: str | int, change: Callable[[Persona], Persona], *, author: str
    ) -> StoredPersona:
        """Changes whichever version is current."""
        with self._database.write() as session:
            current = _current(session, _row(session, persona, lock=True))
            return self.save_in(session, change(current.spec), author=author, persona_id=current.id)

    def restore(
        self, persona_id: int, number: int, *, author: str, base_version: int | None = None
    ) -> StoredPersona:
        """Saves an old version as the newest."""
        old = self.version(persona_id, number)
        return self.save(old.spec, author=author, persona_id=persona_id, base_version=base_version)

    def delete(self, persona: str | int) -> None:
        """Its documents go with it, and its conversations stay."""
        with self._database.write() as session:
            row = _row(session, persona, lock=True)
            if names := automations_asking(session, row.id):
                raise ConflictError(
                    f"{row.name} is in use by an automation: {', '.join(names)}. Change that first."
                )
            follow_name(session, "personas", row.name, None)
            session.delete(row)

    def find_in(self, session: Session, name: str) -> StoredPersona | None:
        """Inside the caller's transaction, which then holds the persona until it ends."""
        row = session.scalar(select(PersonaRow).where(_is(name)).with_for_update())
        return _current(session, row) if row else None

    def save_in(
        self,
        session: Session,
        spec: Persona,
        *,
        author: str,
        persona_id: int | None = None,
        base_version: int | None = None,
    ) -> StoredPersona:
        if spec.reply_class:
            raise InvalidError(
                "A persona whose response_format is a class cannot be stored. Give the class to `chat`."
            )
        row = PersonaRow(version=0) if persona_id is None else _row(session, persona_id, lock=True)
        builtins = {tool.name for tool in spec.tools if tool.builtin}
        is_cut_anew = False
        if persona_id is not None:
            current = _version(session, row, row.version)
            if current.spec == spec:
                return StoredPersona(id=row.id, version=row.version, spec=spec)
            refuse_outdated_edit(row.name, current, base_version)
            builtins -= {tool.name for tool in current.spec.tools if tool.builtin}
            follow_name(session, "personas", row.name, spec.name)
            if row.name != spec.name:
                theirs = update(ConversationRow).filter_by(persona_id=persona_id)
                session.execute(theirs.values(persona=spec.name))
            is_cut_anew = _chunk_sizes(current.spec) != _chunk_sizes(spec)
        if session.scalar(select(PersonaRow.id).where(_is(spec.name), PersonaRow.id != persona_id)):
            raise ConflictError(f"A persona named {spec.name!r} already exists.")
        for name in builtins:
            load_builtin(name)
        tool_ids = _tool_ids(session, spec)

        row.model_id = model_row(session, spec.model).id if spec.model else None
        row.name, row.version = spec.name, row.version + 1
        session.add(row)
        session.flush()
        stored = spec.model_dump(mode="json")
        session.add(
            PersonaVersionRow(
                persona_id=row.id, number=row.version, spec=stored, tool_ids=tool_ids, author=author
            )
        )
        session.execute(delete(PersonaToolRow).filter_by(persona_id=row.id))
        session.add_all(PersonaToolRow(persona_id=row.id, tool_id=tool_id) for tool_id in tool_ids.values())
        if is_cut_anew:
            session.flush()
            self._reindex(session, row.id)
        return StoredPersona(id=row.id, version=row.version, spec=spec)


def _chunk_sizes(spec: Persona) -> tuple[int, int]:
    return spec.rag_chunk_tokens, spec.rag_chunk_overlap_tokens


def _is(persona: str | int) -> ColumnElement[bool]:
    if isinstance(persona, str):
        return PersonaRow.name == persona
    return PersonaRow.id == persona if is_id(persona) else false()


def _row(session: Session, persona: str | int, *, lock: bool = False) -> PersonaRow:
    query = _BY_NAME if isinstance(persona, str) else select(PersonaRow).where(_is(persona))
    if row := session.scalar(query.with_for_update() if lock else query, {"name": persona}):
        return row
    raise NotFoundError(
        f"There is no persona {clip(repr(persona), 110)}. See the Personas page, or `toolhost persona list`."
    )


def _current(session: Session, row: PersonaRow) -> StoredPersona:
    return StoredPersona(id=row.id, version=row.version, spec=_version(session, row, row.version).spec)


def _version(session: Session, persona: PersonaRow, number: int) -> PersonaVersion:
    row = session.execute(_VERSION, {"id": persona.id, "number": number}).first() if is_id(number) else None
    if row is None:
        raise NotFoundError(f"{persona.name} has no version {number}.")
    current_names = dict(session.execute(_TOOL_NAMES, {"ids": [*row.tool_ids.values()]}).all())
    tools = [
        tool
        if tool["builtin"]
        else tool | {"name": current_names.get(row.tool_ids[tool["name"]], tool["name"])}
        for tool in row.spec["tools"]
    ]
    spec = Persona.model_validate(row.spec | {"tools": tools})
    return PersonaVersion(**dict(VersionListing.model_validate(row)), spec=spec)


def _tool_ids(session: Session, spec: Persona) -> dict[str, int]:
    names = [tool.name for tool in spec.tools if not tool.builtin]
    found = dict(
        session.execute(select(ToolRow.tool_name, ToolRow.id).where(ToolRow.tool_name.in_(names))).all()
    )
    if missing := [name for name in names if name not in found]:
        raise NotFoundError(f"Custom tool '{missing[0]}' not found")
    return found
