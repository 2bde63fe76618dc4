"""Volume, errors and latency over time, at a cost that does not grow with the number of runs.

A run is recorded when it ends but sorts by when it began, so only those older than the longest possible run
are settled. `catch_up` adds the settled ones to stored tallies; a chart adds the few newer ones itself.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, Literal

from pydantic import BaseModel, Field
from sqlalchemy import Row, delete, select, update
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Session

from toolhost.db.base import now
from toolhost.db.database import Database
from toolhost.db.run_statistics import RunTallyMarkRow, RunTallyRow
from toolhost.db.runs import RunRow
from toolhost.settings import Settings
from toolhost.tools.run import first_run_id
from toolhost.tools.run_history import AFTER_ALL_IDS, SOURCES, RunHistory
from toolhost.tools.run_tally import Figures, Tally

Window = Literal["day", "week", "month"]

COUNTED_SOURCES = tuple(source for source in SOURCES if source not in ("bench", "test", "replay"))
ALL_TOOLS = 0
RUNS_PER_BATCH = 2000
MAX_UNSETTLED_RUNS = 200
GRACE = timedelta(minutes=2)
"""For the wait to record a run, and for clocks that differ between nodes."""
OVERDUE = timedelta(minutes=5)


@dataclass(frozen=True)
class Scale:
    seconds: int
    periods: int

    def start_of(self, moment: datetime) -> int:
        return int(moment.timestamp()) // self.seconds * self.seconds

    def starts(self, until: datetime) -> range:
        end = self.start_of(until) + self.seconds
        return range(end - self.periods * self.seconds, end, self.seconds)


SCALES: dict[Window, Scale] = {"day": Scale(3600, 24), "week": Scale(21_600, 28), "month": Scale(86_400, 30)}


class Period(Figures):
    start: datetime


class Statistics(BaseModel):
    """Without bench runs, tests and replays."""

    period_seconds: int
    periods: list[Period] = Field(description="Oldest first. The last one is under way.")
    total: Figures
    is_complete: bool = Field(description="False if the last minutes had too many runs to count them yet.")


class RunStatistics:
    def __init__(self, database: Database, settings: Settings, clock: Callable[[], datetime] = now) -> None:
        self._database = database
        self._history = RunHistory(database)
        self._clock = clock
        self._settling = timedelta(seconds=settings.limits.wall_seconds + settings.busy_seconds) + GRACE
        self._insert = sqlite.insert if database.is_sqlite else postgresql.insert

    def of(self, tool_id: int | None, window: Window = "day") -> Statistics:
        """None is all tools together."""
        scale, moment = SCALES[window], self._clock()
        through, tallies = self._settled(tool_id, scale, moment)
        is_complete = self._add_unsettled(tallies, tool_id, scale, through)
        if not is_complete and through < first_run_id(moment - self._settling - OVERDUE):
            self._count_batch()
            through, tallies = self._settled(tool_id, scale, moment)
            is_complete = self._add_unsettled(tallies, tool_id, scale, through)

        total = Tally()
        for tally in tallies.values():
            total.add(tally)
        periods = [
            Period(start=datetime.fromtimestamp(start, UTC), **vars(tally.figures()))
            for start, tally in tallies.items()
        ]
        return Statistics(
            period_seconds=scale.seconds, periods=periods, total=total.figures(), is_complete=is_complete
        )

    def catch_up(self) -> None:
        """Counts all settled runs. Any number of nodes may call it at once."""
        while self._count_batch():
            pass

    def _settled(self, tool_id: int | None, scale: Scale, moment: datetime) -> tuple[str, dict[int, Tally]]:
        """One statement, so that the mark and the tallies agree while another node counts."""
        starts = scale.starts(moment)
        wanted = (
            (RunTallyRow.seconds == scale.seconds)
            & RunTallyRow.start.in_(starts)
            & (RunTallyRow.tool_id == (tool_id or ALL_TOOLS))
        )
        query = select(RunTallyMarkRow.through, RunTallyRow.start, RunTallyRow.tally)
        with self._database.connect() as connection:
            rows = connection.execute(query.outerjoin_from(RunTallyMarkRow, RunTallyRow, wanted)).all()
        stored = {row.start: Tally.from_json(row.tally) for row in rows if row.tally}
        return rows[0].through if rows else "", {start: stored.get(start) or Tally() for start in starts}

    def _add_unsettled(
        self, tallies: dict[int, Tally], tool_id: int | None, scale: Scale, through: str
    ) -> bool:
        """False, with nothing added, if there are too many."""
        runs = self._history.between(
            through, AFTER_ALL_IDS, MAX_UNSETTLED_RUNS + 1, tool_id=tool_id, sources=COUNTED_SOURCES
        )
        if len(runs) > MAX_UNSETTLED_RUNS:
            return False
        for run in runs:
            if (start := scale.start_of(run.started_at)) in tallies:
                tallies[start].count(run.outcome, run.wall_ms)
        return True

    def _count_batch(self) -> bool:
        """Whether more may be left."""
        moment = self._clock()
        settled = first_run_id(moment - self._settling)
        oldest = first_run_id(datetime.fromtimestamp(SCALES["month"].starts(moment)[0], UTC))
        query = select(
            RunRow.id, RunRow.tool_id, RunRow.source, RunRow.outcome, RunRow.started_at, RunRow.wall_ms
        )
        with self._database.connect() as connection:
            through = connection.scalar(select(RunTallyMarkRow.through)) or ""
            query = query.where(RunRow.id > max(through, oldest), RunRow.id < settled)
            runs = connection.execute(query.order_by(RunRow.id).limit(RUNS_PER_BATCH)).all()
        is_full = len(runs) == RUNS_PER_BATCH
        tallies = {scale: _tallies_of(runs, scale, moment) for scale in SCALES.values()}

        with self._database.write() as session:
            session.execute(self._insert(RunTallyMarkRow).values(id=1, through="").on_conflict_do_nothing())
            move = update(RunTallyMarkRow).values(through=runs[-1].id if is_full else max(through, settled))
            if not session.connection().execute(move.filter_by(through=through)).rowcount:
                return True  # Another node counted these runs first.
            for scale, new in tallies.items():
                self._store(session, scale, new, moment)
        return is_full

    def _store(
        self, session: Session, scale: Scale, tallies: dict[tuple[int, int], Tally], moment: datetime
    ) -> None:
        connection, of_scale = session.connection(), RunTallyRow.seconds == scale.seconds
        connection.execute(delete(RunTallyRow).where(of_scale, RunTallyRow.start < scale.starts(moment)[0]))
        if not tallies:
            return
        starts, tool_ids = (set(column) for column in zip(*tallies, strict=True))
        query = select(RunTallyRow).where(of_scale, RunTallyRow.start.in_(starts))
        for row in connection.execute(query.where(RunTallyRow.tool_id.in_(tool_ids))):
            if tally := tallies.get((row.start, row.tool_id)):
                tally.add(Tally.from_json(row.tally))
        insert = self._insert(RunTallyRow)
        connection.execute(
            insert.on_conflict_do_update(
                index_elements=["seconds", "start", "tool_id"], set_={"tally": insert.excluded.tally}
            ),
            [
                {"seconds": scale.seconds, "start": start, "tool_id": tool_id, "tally": tally.as_json()}
                for (start, tool_id), tally in tallies.items()
            ],
        )


def _tallies_of(
    runs: Sequence[Row[*tuple[Any, ...]]], scale: Scale, moment: datetime
) -> dict[tuple[int, int], Tally]:
    """By the period's start and the tool's id."""
    shown = scale.starts(moment)
    tallies: dict[tuple[int, int], Tally] = defaultdict(Tally)
    for _id, tool_id, source, outcome, started_at, wall_ms in runs:
        start = scale.start_of(started_at)
        if source in COUNTED_SOURCES and start in shown:
            for counted_for in {ALL_TOOLS, tool_id or ALL_TOOLS}:
                tallies[start, counted_for].count(outcome, wall_ms)
    return tallies
