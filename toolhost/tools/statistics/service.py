"""Volume, errors and latency over time, at a cost that does not grow with the number of stored runs.

A run is recorded when it ends but sorts by when it began, so only those older than the longest possible run
are settled. `catch_up` adds the settled ones to stored tallies; a chart has the database count the rest.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any

from pydantic import BaseModel, Field
from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    Row,
    Select,
    bindparam,
    cast,
    delete,
    false,
    func,
    or_,
    select,
    update,
)
from sqlalchemy.orm import Session

from toolhost.db.base import now
from toolhost.db.database import Database
from toolhost.db.run_statistics import RunTallyMarkRow, RunTallyRow
from toolhost.db.runs import RunRow
from toolhost.db.upsert import upsert_into
from toolhost.settings import Settings
from toolhost.tools.run import first_run_id
from toolhost.tools.run_history import OUTCOMES, SOURCES, RunFilter
from toolhost.tools.statistics.periods import (
    DAY,
    HOUR,
    STORED_FOR,
    Piece,
    Window,
    bars_between,
    bars_of,
    floor,
    pieces_of,
)
from toolhost.tools.statistics.tally import Figures, RunKind, Tally

TRIAL_SOURCES = ("bench", "test", "replay")
ALL_TOOLS = 0
RUNS_PER_BATCH = 2000
GRACE = timedelta(minutes=2)
"""For the wait to record a run, and for clocks that differ between nodes."""

TallyKey = tuple[int, int, int]
"""The period's length and start, and the tool's id."""


class Period(Figures):
    start: datetime


class Statistics(BaseModel):
    """Of calls. Prompt hooks are left out, as are bench runs, tests and replays unless `source` asks."""

    period_seconds: int
    periods: list[Period] = Field(description="Oldest first.")
    total: Figures
    hook_runs: int = Field(description="How many runs of prompt hooks were left out.")
    trial_runs: int = Field(description="How many bench runs, tests and replays were left out.")
    is_complete: bool = Field(default=True, description="Always true: every recorded run is counted.")


class RunStatistics:
    def __init__(self, database: Database, settings: Settings, clock: Callable[[], datetime] = now) -> None:
        self._database = database
        self._clock = clock
        self._settling = timedelta(seconds=settings.limits.wall_seconds + settings.busy_seconds) + GRACE
        self._retention_seconds = settings.retention_days * DAY

    def of(self, tool_id: int | None, window: Window = "day") -> Statistics:
        """None is all tools together."""
        return self.matching(RunFilter(tool_id=tool_id), window)

    def matching(self, wanted: RunFilter, window: Window = "day") -> Statistics:
        """`window` is the time that is shown, unless the filter has a time of its own."""
        moment = self._clock().timestamp()
        with self._database.connect() as connection:
            bars, since, until = self._time_of(connection, wanted, window, moment)
            pieces = [list(pieces_of(max(bar, since), min(bar + bars.step, until), moment)) for bar in bars]
            tallies = _tallies_in(connection, wanted, pieces)

        def is_listed(kind: RunKind) -> bool:
            return wanted.source in (None, kind.source) and wanted.outcome in (None, kind.outcome)

        def is_trial(kind: RunKind) -> bool:
            return kind.source in TRIAL_SOURCES and not wanted.source

        def is_counted(kind: RunKind) -> bool:
            return is_listed(kind) and not is_trial(kind) and not kind.is_hook

        total = Tally()
        for tally in tallies:
            total.add(tally.only(is_listed))
        return Statistics(
            period_seconds=bars.step,
            periods=[
                Period(start=datetime.fromtimestamp(bar, UTC), **vars(tally.only(is_counted).figures()))
                for bar, tally in zip(bars, tallies, strict=True)
            ],
            total=total.only(is_counted).figures(),
            hook_runs=total.only(lambda kind: kind.is_hook and not is_trial(kind)).runs,
            trial_runs=total.only(is_trial).runs,
        )

    def catch_up(self) -> None:
        """Counts all settled runs. Any number of nodes may call it at once."""
        while self._count_batch():
            pass

    def _time_of(
        self, connection: Connection, wanted: RunFilter, window: Window, moment: float
    ) -> tuple[range, float, float]:
        """The bars, and the time within them whose runs count."""
        bars = bars_of(window, moment)
        since: float = bars.start
        until: float = bars.stop
        if not (wanted.since or wanted.until or wanted.source or wanted.outcome):
            return bars, since, until

        first = connection.scalar(select(RunRow.started_at).order_by(RunRow.id).limit(1))
        oldest = first.timestamp() if first else moment
        # Tallies outlast deleted runs, which a filter does not list.
        stored_since = min(oldest, moment - self._retention_seconds)
        if wanted.since or wanted.until:
            since = wanted.since.timestamp() if wanted.since else floor(oldest, HOUR)
            until = wanted.until.timestamp() if wanted.until else math.inf
            bars = bars_between(min(max(since, stored_since), until), min(until, moment + 1))
        return bars, max(since, stored_since), until

    def _count_batch(self) -> bool:
        """Whether more may be left."""
        moment = self._clock()
        settled = first_run_id(moment - self._settling)
        oldest = _id_at(moment.timestamp() - max(STORED_FOR.values()))
        query = select(RunRow.id, RunRow.tool_id, RunRow.started_at, RunRow.wall_ms, *_KIND)
        with self._database.connect() as connection:
            through = connection.scalar(select(RunTallyMarkRow.through)) or ""
            query = query.where(RunRow.id > max(through, oldest), RunRow.id < settled)
            runs = connection.execute(query.order_by(RunRow.id).limit(RUNS_PER_BATCH)).all()
        is_full = len(runs) == RUNS_PER_BATCH
        tallies = _tallies_of(runs, moment.timestamp())

        with self._database.write() as session:
            session.execute(
                upsert_into(self._database, RunTallyMarkRow).values(id=1, through="").on_conflict_do_nothing()
            )
            move = update(RunTallyMarkRow).values(through=runs[-1].id if is_full else max(through, settled))
            if not session.connection().execute(move.filter_by(through=through)).rowcount:
                return True  # Another node counted these runs first.
            for length, kept in STORED_FOR.items():
                is_old = RunTallyRow.start < int(moment.timestamp() - kept - GRACE.total_seconds())
                session.connection().execute(delete(RunTallyRow).where(RunTallyRow.seconds == length, is_old))
            if tallies:
                self._store(session, tallies)
        return is_full

    def _store(self, session: Session, tallies: dict[TallyKey, Tally]) -> None:
        connection = session.connection()
        for row in connection.execute(select(RunTallyRow).where(_among(tallies))):
            if tally := tallies.get((row.seconds, row.start, row.tool_id)):
                tally.add(Tally.from_json(row.tally))
        insert, key = upsert_into(self._database, RunTallyRow), ("seconds", "start", "tool_id")
        connection.execute(
            insert.on_conflict_do_update(index_elements=key, set_={"tally": insert.excluded.tally}),
            [dict(zip(key, each, strict=True), tally=tally.as_json()) for each, tally in tallies.items()],
        )


_KIND = (RunRow.source, RunRow.outcome, RunRow.hook.is_not(None))


def _id_at(time: float) -> str:
    return first_run_id(datetime.fromtimestamp(time, UTC))


def _tallies_of(runs: Sequence[Row[*tuple[Any, ...]]], moment: float) -> dict[TallyKey, Tally]:
    tallies: dict[TallyKey, Tally] = defaultdict(Tally)
    for _id, tool_id, started_at, wall_ms, *kind in runs:
        run_kind, time = RunKind(*kind), started_at.timestamp()
        for length, kept in STORED_FOR.items():
            if (start := floor(time, length)) >= moment - kept - GRACE.total_seconds():
                for counted_for in {ALL_TOOLS, tool_id or ALL_TOOLS}:
                    tallies[length, start, counted_for].count(run_kind, wall_ms)
    return tallies


def _among(keys: Iterable[TallyKey]) -> ColumnElement[bool]:
    """Finds these tallies through the primary key, and perhaps others with the same starts and tools."""
    starts, tool_ids = defaultdict[int, set[int]](set), set[int]()
    for length, start, tool_id in keys:
        starts[length].add(start)
        tool_ids.add(tool_id)
    row = RunTallyRow
    of_lengths = (
        (row.seconds == length) & row.start.in_(some) & row.tool_id.in_(tool_ids)
        for length, some in starts.items()
    )
    return or_(false(), *of_lengths)


def _tallies_in(connection: Connection, wanted: RunFilter, bars: Sequence[Sequence[Piece]]) -> list[Tally]:
    """One for each bar. It may hold other sources and outcomes too."""

    def key_of(piece: Piece) -> TallyKey:
        return int(piece.end - piece.start), int(piece.start), wanted.tool_id or ALL_TOOLS

    # One statement, so that the mark and the tallies agree while another node counts.
    keys = [key_of(piece) for pieces in bars for piece in pieces if piece.is_stored]
    query = select(RunTallyMarkRow.through, RunTallyRow).outerjoin_from(
        RunTallyMarkRow, RunTallyRow, _among(keys)
    )
    rows = connection.execute(query).all()
    through = rows[0].through if rows else ""
    stored = {(row.seconds, row.start, row.tool_id): row.tally for row in rows}

    counts = _counts(wanted.tool_id is not None, wanted.sources, wanted.outcomes)
    tallies = [Tally() for _ in bars]
    for tally, pieces in zip(tallies, bars, strict=True):
        untallied: list[tuple[str, str]] = []
        for piece in pieces:
            low, high = _id_at(piece.start), _id_at(piece.end)
            if piece.is_stored:
                tally.add(Tally.from_json(stored.get(key_of(piece), [])))
                low = max(low, through)
            if untallied and untallied[-1][1] == low:
                low = untallied.pop()[0]
            if low < high:
                untallied.append((low, high))
        for low, high in untallied:
            values = {"low": low, "high": high, "tool_id": wanted.tool_id}
            for runs, wall_ms, *kind in connection.execute(counts, values):
                tally.count(RunKind(*kind), wall_ms, runs)
    return tallies


@cache
def _counts(of_a_tool: bool, sources: tuple[str, ...], outcomes: tuple[str, ...]) -> Select[*tuple[Any, ...]]:
    """Of the runs between two ids, by their kind and their time to a tenth of a millisecond."""
    query = select(func.count(), func.avg(RunRow.wall_ms), *_KIND)
    query = query.where(RunRow.id > bindparam("low"), RunRow.id < bindparam("high"))
    if of_a_tool:
        query = query.where(RunRow.tool_id == bindparam("tool_id"))
    if of_a_tool or (sources, outcomes) != (SOURCES, OUTCOMES):
        # With both lists, an index on these columns serves the range of ids.
        query = query.where(RunRow.source.in_(sources), RunRow.outcome.in_(outcomes))
    return query.group_by(cast(RunRow.wall_ms * 10, BigInteger), *_KIND)
