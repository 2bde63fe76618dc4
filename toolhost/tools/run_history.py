"""Finding recorded runs, and deleting old ones."""

from collections.abc import Callable
from datetime import datetime
from functools import cache
from itertools import product, starmap
from typing import Any, get_args

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Select, bindparam, delete, literal, select, union_all

from toolhost.db.base import MAX_ID
from toolhost.db.batches import DELETED_AT_ONCE, delete_in_batches
from toolhost.db.database import Database
from toolhost.db.paging import PAGE_SIZE, Page
from toolhost.db.runs import RunRow
from toolhost.errors import NotFoundError
from toolhost.text import clip
from toolhost.tools.run import Source, first_run_id
from toolhost.tools.run_log import RunOutcome
from toolhost.validation import UtcDatetime

SOURCES: tuple[Source, ...] = get_args(Source)
OUTCOMES: tuple[RunOutcome, ...] = get_args(RunOutcome)
AFTER_ALL_IDS = "g"

_runs = RunRow.__table__.c


class RunFilter(BaseModel):
    model_config = ConfigDict(frozen=True)

    tool_id: int | None = Field(default=None, gt=0, le=MAX_ID)
    outcome: RunOutcome | None = None
    source: Source | None = None
    since: UtcDatetime | None = Field(default=None, description="Inclusive. UTC unless it has an offset.")
    until: UtcDatetime | None = Field(default=None, description="Exclusive.")

    @property
    def sources(self) -> tuple[Source, ...]:
        return (self.source,) if self.source else SOURCES

    @property
    def outcomes(self) -> tuple[RunOutcome, ...]:
        return (self.outcome,) if self.outcome else OUTCOMES


class RunListing(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: str
    tool_id: int | None
    tool_name: str
    version: int | None
    source: Source
    hook: str | None = Field(description="`customSystemMessage` or `customContext`. Null for a call.")
    outcome: RunOutcome
    error_kind: str | None
    started_at: datetime
    wall_ms: float


_LISTINGS = select(*(_runs[name] for name in RunListing.model_fields))
_EVERY_RUN = RunFilter()


class RunHistory:
    def __init__(self, database: Database) -> None:
        self._database = database

    def search(
        self, wanted: RunFilter = _EVERY_RUN, *, after: str | None = None, limit: int = PAGE_SIZE
    ) -> Page[RunListing]:
        """Newest first."""
        until = first_run_id(wanted.until) if wanted.until else AFTER_ALL_IDS
        query = _newest(wanted.tool_id is not None, wanted.sources, wanted.outcomes)
        values = {
            "low": first_run_id(wanted.since) if wanted.since else "",
            "high": min(until, after) if after else until,
            "limit": limit + 1,
            "tool_id": wanted.tool_id,
        }
        with self._database.connect() as connection:
            rows = connection.execute(query, values).all()
        items = [RunListing.model_validate(row) for row in rows[:limit]]
        return Page(items=items, next=items[-1].id if len(rows) > limit else None)

    def listing(self, run_id: str) -> RunListing:
        with self._database.connect() as connection:
            row = connection.execute(_LISTINGS.where(_runs.id == run_id)).first()
        if row is None:
            raise NotFoundError(f"There is no run {clip(run_id, 100)!r}. It may have been deleted as old.")
        return RunListing.model_validate(row)

    def delete_before(self, moment: datetime, between_batches: Callable[[], None] = lambda: None) -> int:
        """Returns how many went."""
        old = select(_runs.id).where(_runs.id < first_run_id(moment)).order_by(_runs.id)
        statement = delete(RunRow).where(_runs.id.in_(old.limit(DELETED_AT_ONCE)))
        return delete_in_batches(self._database, statement, between_batches)


@cache
def _newest(of_a_tool: bool, sources: tuple[Source, ...], outcomes: tuple[RunOutcome, ...]) -> Select[Any]:
    """Each pair of a source and an outcome is one range of an index, already in order. Merging the newest
    of each serves every filter from two indexes, however rare the runs that it asks for."""
    limit = bindparam("limit", type_=_runs.version.type)
    newest_first = _runs.id.desc()
    in_time = (_runs.id > bindparam("low"), _runs.id < bindparam("high"))
    if not of_a_tool and (sources, outcomes) == (SOURCES, OUTCOMES):
        return _LISTINGS.where(*in_time).order_by(newest_first).limit(limit)

    def newest_of(source: Source, outcome: RunOutcome) -> Select[str]:
        key = [(_runs.source, literal(source)), (_runs.outcome, literal(outcome))]
        (first, value), *rest = [(_runs.tool_id, bindparam("tool_id")), *key] if of_a_tool else key
        # With `=`, PostgreSQL may walk another index for rows that it expects there, and find none.
        # With a list, the order below is one that only the right index has.
        ids = select(_runs.id).where(first.in_([value, value]), *(column == each for column, each in rest))
        return select(ids.where(*in_time).order_by(first.desc(), newest_first).limit(limit).subquery())

    ranges = starmap(newest_of, product(sources, outcomes))
    merged = union_all(*ranges).subquery()
    chosen = select(merged.c.id).order_by(merged.c.id.desc()).limit(limit)
    return _LISTINGS.where(_runs.id.in_(chosen)).order_by(newest_first)
