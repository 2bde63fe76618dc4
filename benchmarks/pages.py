"""The panel's pages with 1,000 tools and 1,000,000 runs, against the same pages with ten of each."""

import random
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from itertools import islice

from flask import url_for
from sqlalchemy import insert

from benchmarks.timing import Measure, at_most, in_turns, timed
from benchmarks.workloads import PARAMS, TRIVIAL, expect, new_host, sign_in, store
from toolhost import Run, Toolhost
from toolhost.db.runs import RunRow
from toolhost.tools.run import new_run_id
from toolhost.web.app import create_app

BUSIEST = "tool_0"
"""Has half of all runs."""
DAYS = 30
RUN_FILTERS = (
    "tool={tool}",
    "tool={tool}&window=month",
    "outcome=error",
    "source=cli",
    "tool={tool}&outcome=ok",
    # The tool and the source are both common, but never together.
    "tool={tool}&source=mcp",
    "source=rest&outcome=returned_error&until={middle}",
    "after={middle_id}",
)


def pages() -> None:
    with new_host() as small, new_host() as large:
        few, many = _pages_of(small, tools=10, runs=10), _pages_of(large, tools=1000, runs=1_000_000)
        contenders = {
            f"{page} ({size})": of[page] for page in few for size, of in (("ten", few), ("many", many))
        }
        timings = in_turns("Pages of the panel", contenders, rounds=25)
    for page in few:
        at_most(page, timings[f"{page} (many)"].p50 / timings[f"{page} (ten)"].p50, 3)


def _pages_of(host: Toolhost, tools: int, runs: int) -> dict[str, Measure]:
    """Every page whose address needs no more than a tool or a run, and the Runs page with filters."""
    tool_ids = [host.tools.get(store(host, f"tool_{number}", TRIVIAL)).id for number in range(tools)]
    run = host.run(BUSIEST, PARAMS)
    rows = _run_rows(run, tool_ids, runs - 1)
    while batch := list(islice(rows, 20_000)):
        with host.services.database.write() as session:
            session.connection().execute(insert(RunRow), batch)
    host.statistics.catch_up()

    app = create_app(host)
    known = {"tool_id": tool_ids[0], "run_id": run.id}
    with app.test_request_context():
        urls = {
            rule.rule: url_for(rule.endpoint, **{name: known[name] for name in rule.arguments})  # type: ignore[arg-type]
            for rule in app.url_map.iter_rules()
            if rule.endpoint.startswith("panel.")
            and "GET" in (rule.methods or ())
            and rule.arguments <= set(known)
        }
    middle = datetime.now(UTC) - timedelta(days=DAYS / 2)
    values = {"tool": BUSIEST, "middle": middle.date(), "middle_id": new_run_id(middle)}
    urls |= {f"/admin/runs?{query}": f"/admin/runs?{query.format(**values)}" for query in RUN_FILTERS}
    urls["/admin/tools?q=tool_7"] = "/admin/tools?q=tool_7"

    client = app.test_client()
    sign_in(host, client)

    def visit(url: str) -> Callable[[], None]:
        return lambda: expect(client.get(url).status_code, 200)

    # Left out: redirects, and addresses that need a query.
    shown = {name: url for name, url in urls.items() if not 300 <= client.get(url).status_code < 500}
    return {name: timed(visit(url)) for name, url in shown.items()}


def _run_rows(run: Run, tool_ids: list[int], count: int) -> Iterator[dict[str, object]]:
    chance, now = random.Random(1), datetime.now(UTC)
    alike = {"version": 1, "run": run.model_dump_json().encode(), "recording": None}
    for number in range(count):
        started_at = now - timedelta(days=DAYS) * (1 - number / count)
        position = 0 if number % 2 else chance.randrange(len(tool_ids))
        (outcome,) = chance.choices(("ok", "error", "returned_error"), (96, 3, 1))
        yield alike | {
            "id": new_run_id(started_at),
            "tool_id": tool_ids[position],
            "tool_name": f"tool_{position}",
            "source": chance.choice(("mcp", "persona") if position else ("rest", "persona")),
            "outcome": outcome,
            "error_kind": "script" if outcome == "error" else None,
            "started_at": started_at,
            "wall_ms": chance.lognormvariate(4, 1),
        }
