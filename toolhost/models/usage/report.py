"""Reads the ledger: what was used, broken down in one way."""

from collections.abc import Callable, Mapping, Sequence
from datetime import date, timedelta
from typing import Any, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, model_validator
from sqlalchemy import delete, func, select, tuple_
from sqlalchemy.orm import InstrumentedAttribute, Session

from toolhost.db.base import now
from toolhost.db.batches import DELETED_AT_ONCE, delete_in_batches
from toolhost.db.database import Database
from toolhost.db.keys import ApiKeyRow
from toolhost.db.personas import PersonaRow
from toolhost.db.tools import ToolRow
from toolhost.db.usage import SpendingRow, UsageRow
from toolhost.models.usage.prices import to_dollars

Breakdown = Literal["day", "model", "persona", "tool", "key", "user"]
BREAKDOWNS: tuple[Breakdown, ...] = get_args(Breakdown)
DEFAULT_DAYS = 30

_COLUMNS: dict[Breakdown, tuple[InstrumentedAttribute[str], InstrumentedAttribute[str]]] = {
    "day": (UsageRow.day, UsageRow.day),
    "model": (UsageRow.model, UsageRow.model),
    "persona": (UsageRow.persona_ref, UsageRow.persona_name),
    "tool": (UsageRow.tool_ref, UsageRow.tool_name),
    "key": (UsageRow.key_ref, UsageRow.key_name),
    "user": (UsageRow.user_ref, UsageRow.user_name),
}
_RENAMED = {
    "persona": (PersonaRow.id, PersonaRow.name),
    "tool": (ToolRow.id, ToolRow.tool_name),
    "key": (ApiKeyRow.id, ApiKeyRow.name),
}
_ONLY = "Only that one's usage. Give the `id` of its line."


class UsageQuery(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    by: Breakdown = "day"
    since: date | None = Field(default=None, description="The first day, in UTC. Left out: 30 days in all.")
    until: date | None = Field(default=None, description="The last day. Left out: today.")
    model: str | None = Field(default=None, description=_ONLY)
    persona: str | None = Field(default=None, description=_ONLY)
    tool: str | None = Field(default=None, description=_ONLY)
    key: str | None = Field(default=None, description=_ONLY)
    user: str | None = Field(default=None, description=_ONLY)
    limit: int = Field(default=500, ge=1, le=10_000, description="The most lines.")

    @model_validator(mode="after")
    def _runs_forward(self) -> Self:
        first, last = self.days()
        if first > last:
            raise ValueError("the first day must not be after the last")
        return self

    def days(self) -> tuple[date, date]:
        last = self.until or now().date()
        return self.since or date.fromordinal(max(1, last.toordinal() - DEFAULT_DAYS + 1)), last


class Amounts(BaseModel):
    requests: int
    failed: int
    estimated: int = Field(description="Requests whose tokens the server did not report.")
    unpriced: int = Field(description="Requests that `cost` leaves out, as their model has no price.")
    input_tokens: int
    cached_tokens: int = Field(description="The part of the input that came from the provider's cache.")
    output_tokens: int
    cost: float = Field(description="In US dollars.")


class UsageLine(Amounts):
    id: str | None = Field(description="Null for the requests that had no persona, tool, key or user.")
    name: str | None


class UsageReport(BaseModel):
    by: Breakdown
    since: date
    until: date
    total: Amounts
    lines: list[UsageLine] = Field(description="Days, the latest first. Otherwise the costliest first.")
    is_complete: bool = Field(description="False if `limit` cut the lines short. The total is still whole.")


class UsageLog:
    def __init__(self, database: Database) -> None:
        self._database = database

    def report(self, query: UsageQuery) -> UsageReport:
        first, last = query.days()
        only = {kind: value for kind in BREAKDOWNS[1:] if (value := getattr(query, kind)) is not None}
        sums = {name: func.sum(getattr(UsageRow, name)).label(name) for name in Amounts.model_fields}
        matching = select(*sums.values()).where(
            UsageRow.day.between(first.isoformat(), last.isoformat()),
            *(_COLUMNS[kind][0] == value for kind, value in only.items()),
        )
        reference, name = _COLUMNS[query.by]
        by_size = (sums["cost"].desc(), func.sum(UsageRow.input_tokens + UsageRow.output_tokens).desc())
        grouped = (
            matching.add_columns(reference.label("id"), func.max(name).label("name"))
            .group_by(reference)
            .order_by(*(() if query.by == "day" else by_size), reference.desc())
            .limit(query.limit + 1)
        )
        with self._database.read() as session:
            total = _amounts(session.execute(matching).mappings().one())
            rows = session.execute(grouped).mappings().all()
            names = _current_names(session, query.by, [row["id"] for row in rows])
        lines = [
            UsageLine(id=row["id"] or None, name=names.get(row["id"], row["name"]) or None, **_amounts(row))
            for row in rows[: query.limit]
        ]
        is_complete = len(rows) <= query.limit
        return UsageReport(
            by=query.by, since=first, until=last, total=Amounts(**total), lines=lines, is_complete=is_complete
        )

    def delete_before(self, day: date, today: date, between_batches: Callable[[], None]) -> int:
        """Also what was spent before yesterday, which no budget reads."""
        deleted = 0
        for table, first_kept in ((SpendingRow, today - timedelta(days=1)), (UsageRow, day)):
            key = list(table.__table__.primary_key)
            batch = select(*key).where(table.day < first_kept.isoformat()).limit(DELETED_AT_ONCE)
            old = delete(table).where(tuple_(*key).in_(batch))
            deleted = delete_in_batches(self._database, old, between_batches)
        return deleted


def _amounts(row: Mapping[Any, Any]) -> dict[str, Any]:
    sums = {name: int(row[name] or 0) for name in Amounts.model_fields}
    return sums | {"cost": to_dollars(sums["cost"])}


def _current_names(session: Session, kind: Breakdown, references: Sequence[str]) -> dict[str, str]:
    """The ledger has the name of the time, for what has been deleted since."""
    if kind not in _RENAMED:
        return {}
    record_id, name = _RENAMED[kind]
    ids = [int(reference) for reference in references if reference.isdecimal()]
    return {str(row[0]): row[1] for row in session.execute(select(record_id, name).where(record_id.in_(ids)))}
