"""The budgets that admins set. `ledger.py` holds requests to them."""

import re
from typing import Annotated, Literal, Self, cast, get_args

from pydantic import BaseModel, ConfigDict, Field, model_validator
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from toolhost.accounts.members import id_or_username, member_row
from toolhost.db.admins import AdminRow
from toolhost.db.base import row_by_id
from toolhost.db.database import Database
from toolhost.db.keys import ApiKeyRow
from toolhost.db.personas import PersonaRow
from toolhost.db.usage import BudgetRow, SpendingRow
from toolhost.errors import ConflictError, InvalidError, NotFoundError
from toolhost.models.usage.ledger import EACH, is_spent, today
from toolhost.models.usage.meter import MAX_NAME_LENGTH, username_reference
from toolhost.models.usage.prices import to_billionths, to_dollars
from toolhost.text import storable

Scope = Literal["site", "persona", "key", "user", "member"]
SCOPES: tuple[Scope, ...] = get_args(Scope)
_USER_ID = re.compile(r"(user|account):(-?[0-9]{1,18})")
_RECORDS: dict[str, type[PersonaRow | ApiKeyRow]] = {"persona": PersonaRow, "key": ApiKeyRow}


class BudgetLimits(BaseModel):
    """For one day of UTC. With both, the first to be reached holds."""

    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    tokens: int | None = Field(default=None, ge=0, le=10**15, description="Input and output together.")
    cost: float | None = Field(default=None, ge=0, le=10**9, description="In US dollars.")

    @model_validator(mode="after")
    def _limits_something(self) -> Self:
        if self.tokens is None and self.cost is None:
            raise ValueError("a budget needs tokens, a cost, or both")
        return self


class BudgetSpec(BudgetLimits):
    scope: Scope
    subject: Annotated[str, Field(min_length=1, max_length=MAX_NAME_LENGTH)] | None = Field(
        default=None,
        description="A persona's or a key's name or id; a username, `user:ID` or `account:ID`; "
        "a member's username or id. "
        "Left out, the budget is for each one that has none of its own.",
    )


class Budget(BaseModel):
    id: int
    scope: Scope
    subject: str | None = Field(description="The id of the persona or key, or the user's reference.")
    label: str
    tokens: int | None
    cost: float | None
    tokens_today: int = Field(description="In a budget for each one, the most that any of them has spent.")
    cost_today: float
    is_spent: bool


class Budgets:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, spec: BudgetSpec) -> Budget:
        with self._database.write() as session:
            subject = _subject(session, spec.scope, spec.subject)
            if taken := session.scalar(select(BudgetRow).filter_by(scope=spec.scope, subject=subject)):
                raise ConflictError(
                    f"There is already a budget for {_label(session, taken)}. Change that one."
                )
            persona_id = int(subject) if subject and spec.scope == "persona" else None
            session.add(row := BudgetRow(scope=spec.scope, subject=subject, persona_id=persona_id))
            return _limit(session, row, spec)

    def update(self, budget_id: int, limits: BudgetLimits) -> Budget:
        with self._database.write() as session:
            return _limit(session, _row(session, budget_id), limits)

    def remove(self, budget_id: int) -> None:
        with self._database.write() as session:
            session.delete(_row(session, budget_id))

    def get(self, budget_id: int) -> Budget:
        with self._database.read() as session:
            return _budget(session, _row(session, budget_id))

    def find(self, scope: Scope, subject: str | None) -> Budget | None:
        with self._database.read() as session:
            found = select(BudgetRow).filter_by(scope=scope, subject=_subject(session, scope, subject))
            row = session.scalar(found)
            return _budget(session, row) if row else None

    def list(self) -> list[Budget]:
        with self._database.read() as session:
            budgets = [_budget(session, row) for row in session.scalars(select(BudgetRow)).all()]
        return sorted(budgets, key=lambda one: (SCOPES.index(one.scope), bool(one.subject), one.label))


def _row(session: Session, budget_id: int) -> BudgetRow:
    if row := row_by_id(session, BudgetRow, budget_id):
        return row
    raise NotFoundError(f"No budget has the id {budget_id}.")


def _limit(session: Session, row: BudgetRow, limits: BudgetLimits) -> Budget:
    row.tokens, row.cost = limits.tokens, None if limits.cost is None else to_billionths(limits.cost)
    session.flush()
    return _budget(session, row)


def _subject(session: Session, scope: Scope, given: str | None) -> str:
    if given is None:
        return EACH
    if scope == "site":
        raise InvalidError("The site's budget names nobody. Leave the name out, or choose another scope.")
    if scope == "user":
        if by_id := _USER_ID.fullmatch(given):
            return f"{by_id[1]}:{int(by_id[2])}"
        return username_reference(given.removeprefix("username:").removeprefix("@"))
    if scope == "member":
        return str(member_row(session, id_or_username(given)).id)
    record = _RECORDS[scope]
    if re.fullmatch(r"[0-9]{1,18}", given) and session.get(record, int(given)):
        return str(int(given))
    named = select(record.id).where(func.lower(record.name) == func.lower(storable(given)))
    found = session.scalars(named.where(ApiKeyRow.revoked_at.is_(None)) if scope == "key" else named).all()
    if len(found) > 1:
        raise InvalidError(f"Several have that name. Give one of their ids: {', '.join(map(str, found))}.")
    if not found:
        raise NotFoundError(f"No {scope} is named '{storable(given)}'.")
    return str(found[0])


def _label(session: Session, row: BudgetRow) -> str:
    if row.subject == EACH:
        return "the site" if row.scope == "site" else f"each {row.scope}"
    if row.scope == "member":
        return f"the member {member_row(session, int(row.subject)).name}"
    if row.scope in _RECORDS:
        record = _RECORDS[row.scope]
        name = session.scalar(select(record.name).where(record.id == int(row.subject)))
        return f"the persona {name}" if row.scope == "persona" else f"key {row.subject} ({name})"
    kind, _, name = row.subject.partition(":")
    if kind == "account" and (account := session.get(AdminRow, int(name))):
        return f"the account {account.username}"
    return f"the user {name}" if kind == "username" else f"{kind} {name}"


def _budget(session: Session, row: BudgetRow) -> Budget:
    spending = select(func.max(SpendingRow.tokens), func.max(SpendingRow.cost)).where(
        SpendingRow.day == today(), SpendingRow.scope == row.scope
    )
    if row.subject == EACH and row.scope != "site":
        have_their_own = select(BudgetRow.subject).filter_by(scope=row.scope)
        spending = spending.where(SpendingRow.subject.not_in(have_their_own))
    else:
        spending = spending.where(SpendingRow.subject == row.subject)
    tokens, cost = (amount or 0 for amount in session.execute(spending).one())
    return Budget(
        id=row.id,
        scope=cast(Scope, row.scope),
        subject=row.subject or None,
        label=_label(session, row),
        tokens=row.tokens,
        cost=None if row.cost is None else to_dollars(row.cost),
        tokens_today=tokens,
        cost_today=to_dollars(cost),
        is_spent=is_spent(row, tokens, cost),
    )
