"""Counts each model request once, in the database, so that budgets hold across nodes.

A request is entered before it is sent, with an estimate of its prompt, and corrected when it ends. So
requests in flight count against a budget, and so does one whose node is killed. Meanwhile it holds room for
its answer in each budget, or many requests at once would all be let in on what is left.
"""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import NamedTuple
from uuid import uuid4

from sqlalchemy import Connection, Executable, bindparam, delete, func, insert, select

from toolhost.db.base import Base, now, table_of
from toolhost.db.database import Database
from toolhost.db.upsert import upsert_into
from toolhost.db.usage import BudgetHoldRow, BudgetRow, SpendingRow, UsageRow
from toolhost.errors import BudgetError, UnavailableError
from toolhost.models.messages import Spent, Tokens, TokenUse
from toolhost.models.spec import ModelSpec
from toolhost.models.usage.meter import Meter, Party
from toolhost.models.usage.prices import cost_of, to_billionths, to_dollars

logger = logging.getLogger(__name__)

EACH = ""
MEMBER_TOKENS = 500_000
"""Each member's budget, until an admin sets one."""
_NOBODY = Party("", "")
_budgets, _spending = table_of(BudgetRow).c, table_of(SpendingRow).c
_BUDGETS = select(_budgets.scope, _budgets.subject, _budgets.tokens, _budgets.cost).where(
    _budgets.subject.in_(bindparam("subjects", expanding=True))
)
_SPENDING = select(_spending.tokens, _spending.cost).filter_by(
    day=bindparam("day"), scope=bindparam("scope"), subject=bindparam("subject")
)
_holds = table_of(BudgetHoldRow)
_HELD = select(func.sum(_holds.c.tokens), func.sum(_holds.c.cost)).filter_by(
    scope=bindparam("scope"), subject=bindparam("subject")
)
_HOLD = insert(_holds)
_RELEASE = delete(_holds).filter_by(request=bindparam("of_request"))
_DROP_LAPSED = delete(_holds).where(_holds.c.ends_at <= bindparam("now"))


class BudgetHeldError(BudgetError):
    """There may be room again as soon as another request ends."""


class Room(NamedTuple):
    """What an answer may take."""

    tokens: int
    seconds: float


def today() -> str:
    return now().date().isoformat()


@dataclass(frozen=True)
class Entry:
    """A request in flight."""

    day: str
    model: ModelSpec
    meter: Meter
    counts: Mapping[str, int]
    hold: str | None = None


class _Limited(NamedTuple):
    """A spender who has a budget, with what they spent before this request."""

    scope: str
    party: Party
    budget: BudgetRow
    tokens: int
    cost: int

    @property
    def budget_name(self) -> str:
        """The amounts are left out, as a forum's user may read this."""
        whose = "This site's" if self.scope == "site" else f"The {self.scope} {self.party.name}'s"
        return f"{whose} daily budget for models"


class Ledger:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._spend, self._use = _adding(database, SpendingRow), _adding(database, UsageRow)

    def enter(
        self,
        model: ModelSpec,
        meter: Meter,
        prompt_tokens: int,
        *,
        answer: Room | None = None,
        may_refuse: bool = True,
    ) -> Entry:
        """Raises BudgetError, and enters nothing, if a budget that covers the request is spent or held."""
        estimate = Spent(Tokens(input=prompt_tokens), "cancelled", is_estimated=True)
        entry = Entry(today(), model, meter, _counts(model, estimate))
        with self._database.begin(durable=False) as connection:
            self._add(connection, entry, entry.counts)
            limited = _limited_spenders(connection, entry) if may_refuse else []
            for one in limited:
                if is_spent(one.budget, one.tokens, one.cost):
                    raise BudgetError(f"{one.budget_name} is spent. It starts again at 00:00 UTC.")
            if limited and answer:
                entry = replace(entry, hold=_hold(connection, limited, model, answer))
        return entry

    def settle(self, entry: Entry, spent: Spent) -> TokenUse:
        counts = _counts(entry.model, spent)
        use = TokenUse(
            input_tokens=spent.tokens.input,
            output_tokens=spent.tokens.output,
            cost=to_dollars(counts["cost"]),
        )
        entry.meter.add(use)
        try:
            with self._database.begin(durable=False) as connection:
                self._add(connection, entry, {name: counts[name] - entry.counts[name] for name in counts})
                if entry.hold:
                    connection.execute(_RELEASE, {"of_request": entry.hold})
        except UnavailableError as error:
            # The answer has been paid for, so its reader must get it all the same.
            logger.error("A model request is counted by its estimate only: %s", error)
        return use

    def _add(self, connection: Connection, entry: Entry, counts: Mapping[str, int]) -> None:
        added = {"day": entry.day, "tokens": _tokens(counts), "cost": counts["cost"]}
        # The site's row is the first of every request's, so its lock puts them in order on PostgreSQL.
        subjects = dict.fromkeys((scope, one.reference) for scope, one in _spenders(entry.meter))
        connection.execute(self._spend, [added | {"scope": scope, "subject": one} for scope, one in subjects])

        parties = _parties(entry.meter)
        references = {f"{kind}_ref": party.reference for kind, party in parties.items()}
        names = {f"{kind}_name": party.name for kind, party in parties.items()}
        connection.execute(
            self._use, {"day": entry.day, "model": entry.model.name, **references, **names, **counts}
        )


def _adding(database: Database, row: type[Base]) -> Executable:
    """Adds its numbers to those of the row that is there, and replaces the names."""
    table, new = table_of(row), upsert_into(database, row)
    changes = {
        name: new.excluded[name] if name.endswith("_name") else column + new.excluded[name]
        for name, column in table.c.items()
        if not column.primary_key
    }
    return new.on_conflict_do_update(index_elements=list(table.primary_key), set_=changes)


def _counts(model: ModelSpec, spent: Spent) -> dict[str, int]:
    tokens = spent.tokens
    cost = cost_of(model, tokens) if tokens.input + tokens.output else 0
    return {
        "requests": 1,
        "failed": int(spent.finish is None),
        "estimated": int(spent.is_estimated),
        "unpriced": int(cost is None),
        "input_tokens": tokens.input,
        "cached_tokens": tokens.cache_read,
        "output_tokens": tokens.output,
        "cost": to_billionths(cost or 0),
    }


def _tokens(counts: Mapping[str, int]) -> int:
    return counts["input_tokens"] + counts["output_tokens"]


def _parties(meter: Meter) -> dict[str, Party]:
    return {
        "persona": meter.personas[-1] if meter.personas else _NOBODY,
        "tool": meter.tool or _NOBODY,
        "key": meter.key or _NOBODY,
        "user": _user(meter),
    }


def _user(meter: Meter) -> Party:
    if meter.member:
        return Party(f"member:{meter.member.reference}", meter.member.name)
    return meter.users[0] if meter.users else _NOBODY


def _spenders(meter: Meter) -> list[tuple[str, Party]]:
    return [
        ("site", _NOBODY),
        *(("persona", persona) for persona in meter.personas),
        *([("key", meter.key)] if meter.key else []),
        *([("member", meter.member)] if meter.member else []),
        *(("user", user) for user in meter.users),
    ]


def _limited_spenders(connection: Connection, entry: Entry) -> list[_Limited]:
    meter, spenders = entry.meter, _spenders(entry.meter)
    rows = connection.execute(_BUDGETS, {"subjects": [EACH, *(party.reference for _, party in spenders)]})
    budgets = {(scope, subject): BudgetRow(tokens=tokens, cost=cost) for scope, subject, tokens, cost in rows}
    if meter.member:
        budgets.setdefault(("member", EACH), BudgetRow(tokens=MEMBER_TOKENS))
    return [
        _Limited(scope, party, budget, *_spent_before(connection, entry, scope, party))
        for scope, party in spenders
        if (budget := _budget_of(budgets, scope, party, meter.users if scope == "user" else [party]))
    ]


def _hold(connection: Connection, limited: Sequence[_Limited], model: ModelSpec, answer: Room) -> str:
    connection.execute(_DROP_LAPSED, {"now": now()})
    for one in limited:
        sums = connection.execute(_HELD, {"scope": one.scope, "subject": one.party.reference}).one()
        tokens, cost = (int(amount or 0) for amount in sums)
        if is_spent(one.budget, one.tokens + tokens, one.cost + cost):
            raise BudgetHeldError(
                f"{one.budget_name} has only what is held for answers that are under way. Try again soon."
            )
    request, ends_at = uuid4().hex, now() + timedelta(seconds=answer.seconds)
    cost = to_billionths(cost_of(model, Tokens(output=answer.tokens)) or 0)
    held = {"request": request, "tokens": answer.tokens, "cost": cost, "ends_at": ends_at}
    # A persona may have called on itself.
    subjects = {(one.scope, one.party.reference) for one in limited}
    connection.execute(_HOLD, [held | {"scope": scope, "subject": subject} for scope, subject in subjects])
    return request


def _spent_before(connection: Connection, entry: Entry, scope: str, party: Party) -> tuple[int, int]:
    """Tokens and cost, without those of `entry`, which has just been added."""
    totals = connection.execute(
        _SPENDING, {"day": entry.day, "scope": scope, "subject": party.reference}
    ).one()
    return totals.tokens - _tokens(entry.counts), totals.cost - entry.counts["cost"]


def _budget_of(
    budgets: Mapping[tuple[str, str], BudgetRow], scope: str, party: Party, aliases: Sequence[Party]
) -> BudgetRow | None:
    """A budget of one's own takes the place of the one for each."""
    has_own = any((scope, alias.reference) in budgets for alias in aliases)
    return budgets.get((scope, party.reference if has_own else EACH))


def is_spent(budget: BudgetRow, tokens: int, cost: int) -> bool:
    limits = ((budget.tokens, tokens), (budget.cost, cost))
    return any(limit is not None and amount >= limit for limit, amount in limits)
