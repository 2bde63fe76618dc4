"""Groups of members: whom each admits, and which personas and tools it opens to them."""

import re
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator
from sqlalchemy import delete, select
from sqlalchemy.orm import InstrumentedAttribute, Session

from toolhost.accounts.scopes import ALL, Names
from toolhost.db.base import row_by_id_or_name
from toolhost.db.database import Database
from toolhost.db.members import GroupPersonaRow, GroupRow, GroupRuleRow, GroupToolRow, ProviderRow
from toolhost.db.personas import PersonaRow
from toolhost.db.tools import ToolRow
from toolhost.errors import ConflictError, InvalidError, NotFoundError
from toolhost.text import clip

Name = Annotated[str, Field(min_length=1, max_length=100)]
_DOMAIN = re.compile(r"[a-z0-9-]+(\.[a-z0-9-]+)*")


class Rule(BaseModel):
    """People of a provider: those in one of its groups, those with an address at a domain, or all."""

    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    provider: Name
    group: Annotated[str, Field(min_length=1, max_length=300)] | None = None
    domain: Annotated[str, Field(max_length=253)] | None = Field(
        default=None, description="Only an address that the provider has verified counts. No subdomains."
    )
    everyone: bool = False

    @field_validator("domain")
    @classmethod
    def _is_a_domain(cls, given: str | None) -> str | None:
        if given is not None and not _DOMAIN.fullmatch(given := given.removeprefix("@").lower()):
            raise ValueError("must be a domain such as example.com")
        return given

    @model_validator(mode="after")
    def _says_one_thing(self) -> Self:
        if sum(map(bool, (self.group, self.domain, self.everyone))) != 1:
            raise ValueError("a rule has exactly one of group, domain and everyone")
        return self

    @property
    def kind(self) -> str:
        return "group" if self.group else "domain" if self.domain else "everyone"

    @property
    def value(self) -> str:
        return self.group or self.domain or ""

    @classmethod
    def of(cls, provider: str, kind: str, value: str) -> Self:
        return cls.model_validate({"provider": provider, kind: True if kind == "everyone" else value})

    def __str__(self) -> str:
        return f"{self.provider}: {self.kind} {self.value}".rstrip()


class GroupSpec(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    name: Name
    personas: Names = Field(default=(), description="Those that its members may chat with. `*` is all.")
    tools: Names = Field(
        default=(),
        description="Those that its members may run over MCP. `*` is every tool with no grant. "
        "A persona uses a tool with a grant for a member only if it is named here.",
    )
    admits: tuple[Rule, ...] = Field(default=(), max_length=200)


class Group(GroupSpec):
    id: int


class Groups:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, id_or_name: int | str) -> Group:
        with self._database.read() as session:
            return _group(session, group_row(session, id_or_name))

    def list(self) -> list[Group]:
        with self._database.read() as session:
            rows = session.scalars(select(GroupRow).order_by(GroupRow.name)).all()
            return [_group(session, row) for row in rows]

    def create(self, spec: GroupSpec) -> Group:
        with self._database.write() as session:
            return _save(session, GroupRow(), spec)

    def update(self, group_id: int, spec: GroupSpec) -> Group:
        with self._database.write() as session:
            return _save(session, group_row(session, group_id), spec)

    def delete(self, group_id: int) -> None:
        with self._database.write() as session:
            session.delete(group_row(session, group_id))


def group_row(session: Session, id_or_name: int | str) -> GroupRow:
    row = row_by_id_or_name(session, GroupRow, id_or_name)
    if row is None:
        raise NotFoundError(f"There is no group {clip(str(id_or_name), 100)!r}.")
    return row


def _save(session: Session, row: GroupRow, spec: GroupSpec) -> Group:
    if session.scalar(select(GroupRow.id).filter_by(name=spec.name)) not in (None, row.id):
        raise ConflictError(f"There is already a group named {spec.name}.")
    personas = _ids(session, "persona", PersonaRow.id, PersonaRow.name, spec.personas)
    tools = _ids(session, "tool", ToolRow.id, ToolRow.tool_name, spec.tools)
    rules = {_stored_rule(session, rule) for rule in spec.admits}
    row.name, row.all_personas, row.all_tools = spec.name, ALL in spec.personas, ALL in spec.tools
    session.add(row)
    session.flush()
    for table in (GroupPersonaRow, GroupToolRow, GroupRuleRow):
        session.execute(delete(table).filter_by(group_id=row.id))
    session.add_all(GroupPersonaRow(group_id=row.id, persona_id=one) for one in personas)
    session.add_all(GroupToolRow(group_id=row.id, tool_id=one) for one in tools)
    session.add_all(GroupRuleRow(group_id=row.id, provider_id=p, kind=k, value=v) for p, k, v in rules)
    session.flush()
    return _group(session, row)


def _ids(
    session: Session,
    kind: str,
    id_column: InstrumentedAttribute[int],
    name_column: InstrumentedAttribute[str],
    names: tuple[str, ...],
) -> list[int]:
    wanted = set(names) - {ALL}
    found = dict(session.execute(select(name_column, id_column).where(name_column.in_(wanted))).all())
    if unknown := wanted - found.keys():
        raise InvalidError(f"No {kind} is named {min(unknown)!r}.")
    return list(found.values())


def _stored_rule(session: Session, rule: Rule) -> tuple[int, str, str]:
    provider = session.scalar(select(ProviderRow).filter_by(name=rule.provider))
    if provider is None:
        raise InvalidError(f"No provider is named {rule.provider!r}.")
    # Discourse's group names are the same in any letter case, and an OpenID provider's may not be.
    return provider.id, rule.kind, rule.value.lower() if provider.kind == "discourse" else rule.value


def _group(session: Session, row: GroupRow) -> Group:
    personas = select(PersonaRow.name).join(GroupPersonaRow).filter_by(group_id=row.id)
    tools = select(ToolRow.tool_name).join(GroupToolRow).filter_by(group_id=row.id)
    rules = select(ProviderRow.name, GroupRuleRow.kind, GroupRuleRow.value).join(GroupRuleRow)
    return Group(
        id=row.id,
        name=row.name,
        personas=(ALL,) * row.all_personas + tuple(sorted(session.scalars(personas))),
        tools=(ALL,) * row.all_tools + tuple(sorted(session.scalars(tools))),
        admits=tuple(Rule.of(*one) for one in sorted(session.execute(rules.filter_by(group_id=row.id)))),
    )
