"""A tool that imports luxon, zod and cheerio, against isolated-vm with its code cache."""

import json
from datetime import UTC, datetime, timedelta

from benchmarks.processes import PEERS, node_peer
from benchmarks.timing import at_least, in_turns, timed
from benchmarks.workloads import expect, new_host, store
from toolhost.accounts.caller import PYTHON
from toolhost.admin import packages

REST_SECONDS = 0.08
"""Between two arrivals: long enough for a waiting isolate to load the three."""


def libraries() -> None:
    versions = json.loads((PEERS / "package.json").read_text())["dependencies"]
    with new_host() as host, node_peer("with_libraries.mjs") as isolated_vm:
        packages.add(host, PYTHON, [f"{name}@{versions[name]}" for name in ("luxon", "zod", "cheerio")])
        html = {"name": "html", "type": "string", "description": "A page"}
        tool = store(host, "events", (PEERS / "events_tool.ts").read_text(), parameters=[html])

        def ratio(title: str, count: int, gap_seconds: float, runs_a_turn: int) -> float:
            params, events = _page(count)
            contenders = {
                "Toolhost.run": timed(lambda: expect(host.run(tool, params), events)),
                "isolated-vm with its code cache": isolated_vm(params, events),
            }
            ours, theirs = in_turns(title, contenders, 60 // runs_a_turn, runs_a_turn, gap_seconds).values()
            return theirs.p50 / ours.p50

        claim = "Toolhost.run, times faster than isolated-vm"
        at_least(claim, ratio("Three libraries, a page of 3 events", 3, REST_SECONDS, 1), 3)
        print(f"         {claim}: {ratio('The same with 100 events', 100, REST_SECONDS, 1):.2f}")
        print(f"         {claim}: {ratio('3 events, with no time between the runs', 3, 0, 10):.2f}")


def _page(count: int) -> tuple[dict[str, str], list[dict[str, object]]]:
    """The params, and the output that they must give."""
    items, events = "", []
    for number in range(count):
        starts = datetime(2027, 3, 1, 9, tzinfo=UTC) + timedelta(hours=7 * number)
        items += (
            f'<li class="event"><h2>Talk {number} &amp; questions</h2><p><b class="seats">{number + 20}</b> '
            f'seats, from <time datetime="{starts:%FT%TZ}">{starts:%A}</time></p></li>'
        )
        ends = f"{starts + timedelta(minutes=90):%FT%T}.000Z"
        events.append({"title": f"Talk {number} & questions", "seats": number + 20, "ends": ends})
    return {"html": f"<!doctype html><title>Events</title><ul>{items}</ul>"}, events
