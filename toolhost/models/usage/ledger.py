"""Counts each model request once, in the database, so that budgets hold across nodes.

A request is entered before it is sent, with an estimate of its prompt, and corrected when it ends. So
requests in flight count against a budget, and so does one whose node is killed.
"""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from sqlalchemy import Connection, Executable, Insert, Table, bindparam, select
from sqlalchemy.dialects import postgresql, sqlite

from toolhost.db.base import now, table_of
from toolhost.db.database import Database
from toolhost.db.usage import BudgetRow, SpendingRow, UsageRow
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


def today() -> str:
    return now().date().isoformat()


@dataclass(frozen=True)
class Entry:
    """A request in flight."""

    day: str
    model: ModelSpec
    meter: Meter
    counts: Mapping[str, int]


class Ledger:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._spend, self._use = _upserts(database.is_sqlite)

    def enter(self, model: ModelSpec, meter: Meter, prompt_tokens: int, *, may_refuse: bool = True) -> Entry:
        """Raises BudgetError, and enters nothing, if a budget that covers the request is spent."""
        estimate = Spent(Tokens(input=prompt_tokens), "cancelled", is_estimated=True)
        entry = Entry(today(), model, meter, _counts(model, estimate))
        with self._database.begin(durable=False) as connection:
            self._add(connection, entry, entry.counts)
            if may_refuse:
                _refuse_if_spent(connection, entry)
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


@cache
def _upserts(is_sqlite: bool) -> tuple[Executable, Executable]:
    """Each adds its numbers to those of the row that is there, and replaces the names."""

    def upsert(table: Table) -> Insert:
        new = (sqlite.insert if is_sqlite else postgresql.insert)(table)
        changes = {
            name: new.excluded[name] if name.endswith("_name") else column + new.excluded[name]
            for name, column in table.c.items()
            if not column.primary_key
        }
        return new.on_conflict_do_update(index_elements=list(table.primary_key), set_=changes)

    return upsert(table_of(SpendingRow)), upsert(table_of(UsageRow))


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


def _refuse_if_spent(connection: Connection, entry: Entry) -> None:
    meter, spenders = entry.meter, _spenders(entry.meter)
    rows = connection.execute(_BUDGETS, {"subjects": [EACH, *(party.reference for _, party in spenders)]})
    budgets = {(scope, subject): BudgetRow(tokens=tokens, cost=cost) for scope, subject, tokens, cost in rows}
    if meter.member:
        budgets.setdefault(("member", EACH), BudgetRow(tokens=MEMBER_TOKENS))
    for scope, party in spenders:
        budget = _budget_of(budgets, scope, party, meter.users if scope == "user" else [party])
        if budget and is_spent(budget, *_spent_before(connection, entry, scope, party)):
            whose = "This site's" if scope == "site" else f"The {scope} {party.name}'s"
            # The amounts are left out, as a forum's user may read this.
            raise BudgetError(f"{whose} daily budget for models is spent. It starts again at 00:00 UTC.")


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
