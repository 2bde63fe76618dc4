"""Runs say which prompt hook they ran, and tallies tell sources, outcomes and hooks apart."""

import math
from collections import Counter
from itertools import islice
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

runs = sa.table(
    "runs",
    *(sa.column(name) for name in ("id", "tool_id", "source", "hook", "outcome", "wall_ms")),
    sa.column("recording", sa.LargeBinary),
)
tallies = sa.table(
    "run_tallies", *(sa.column(name) for name in ("seconds", "start", "tool_id")), sa.column("tally", sa.JSON)
)
mark = sa.table("run_tally_mark", sa.column("through"))


def upgrade() -> None:
    op.add_column("runs", sa.Column("hook", sa.Text()))
    connection = op.get_bind()
    for hook in ("customSystemMessage", "customContext"):
        opening = f'{{"entry":"{hook}"'.encode()
        is_of_hook = sa.func.substr(runs.c.recording, 1, len(opening)) == sa.literal(opening, sa.LargeBinary)
        connection.execute(runs.update().where(is_of_hook).values(hook=hook))
    _keep_only_deleted_runs(connection)


def _keep_only_deleted_runs(connection: sa.Connection) -> None:
    """The server tallies the stored runs again. Only the old tallies know of the deleted ones."""
    through = connection.scalar(sa.select(mark.c.through)) or ""
    first = connection.scalar(sa.select(sa.func.min(runs.c.id)))
    oldest = int(first[:14], 16) / 1_000_000 if first else math.inf
    if first:
        connection.execute(tallies.delete().where(tallies.c.start >= oldest))
    for row in connection.execute(sa.select(tallies)).all():
        outcomes, latencies = Counter(row.tally["outcomes"]), Counter(dict(row.tally["latencies"]))
        if row.start + row.seconds > oldest:
            for outcome, wall_ms in connection.execute(_counted_in(row, through)):
                outcomes[outcome] -= 1
                latencies[round(4 * math.log2(max(wall_ms, 0.05)))] -= 1
        # Which outcome took which time was not kept. No filter reads these, so only their sums matter.
        steps = latencies.elements()
        kinds = [
            ["", name, False, list(Counter(islice(steps, n)).items())] for name, n in (+outcomes).items()
        ]
        key = {"seconds": row.seconds, "start": row.start, "tool_id": row.tool_id}
        connection.execute(tallies.update().filter_by(**key).values(tally=kinds))
    connection.execute(mark.update().values(through=""))


def _counted_in(tally: Any, through: str) -> sa.Select[Any, Any]:
    end = f"{(tally.start + tally.seconds) * 1_000_000:014x}"
    query = sa.select(runs.c.outcome, runs.c.wall_ms).where(runs.c.id <= through, runs.c.id < end)
    query = query.where(runs.c.source.not_in(("bench", "test", "replay")))
    return query.where(runs.c.tool_id == tally.tool_id) if tally.tool_id else query
