from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from pydantic import ValidationError
from sqlalchemy import update

from tests.support.automations import automate, firings, outputs
from toolhost.accounts.caller import CLI
from toolhost.admin.automations import run_now
from toolhost.automations.schedule import next_time
from toolhost.automations.spec import AutomationSpec
from toolhost.db import leases
from toolhost.db.automations import AutomationRow
from toolhost.db.base import now


@pytest.fixture
def hourly(host):
    return automate(host, "return context.feature_context.trigger", "schedule", cron="0 * * * *")


def test_it_fires_at_its_time_and_not_before(host, hourly, work):
    host.automations.firings.fire_due(hourly.next_run_at - timedelta(seconds=1))
    assert firings(host, hourly) == []
    host.automations.firings.fire_due(hourly.next_run_at)
    work()
    assert outputs(host, hourly) == ["schedule"]
    assert host.automations.store.get(hourly.id).next_run_at == hourly.next_run_at + timedelta(hours=1)


def test_a_job_looks_for_due_schedules_every_minute(host, hourly):
    with host.services.database.write() as session:
        session.execute(update(AutomationRow).values(next_run_at=now()))
    (clock,) = [handler for handler in host.automations.handlers if handler.cron == "* * * * *"]
    clock.run(None)
    assert [one.state for one in firings(host, hourly)] == ["queued"]


def test_after_a_week_of_downtime_several_nodes_fire_it_once(host, hourly, work):
    later = now() + timedelta(days=7)
    with ThreadPoolExecutor(4) as nodes:
        list(nodes.map(host.automations.firings.fire_due, [later] * 8))
    work()
    assert [one.state for one in firings(host, hourly)] == ["ok"]
    assert host.automations.store.get(hourly.id).next_run_at > later


def test_a_time_is_skipped_while_the_last_run_has_not_ended(host, hourly, work):
    for hours in (0, 1):
        host.automations.firings.fire_due(hourly.next_run_at + timedelta(hours=hours))
    work()
    assert [one.state for one in firings(host, hourly)] == ["ok", "skipped"]


def test_switched_off_it_has_no_next_run(host, hourly):
    assert host.automations.store.set_enabled(hourly.id, False).next_run_at is None
    host.automations.firings.fire_due(now() + timedelta(days=1))
    assert firings(host, hourly) == []
    before = now()
    assert host.automations.store.set_enabled(hourly.id, True).next_run_at > before


def test_a_new_schedule_moves_the_next_run(host, hourly):
    spec = hourly.spec.model_copy(update={"cron": "7 9 * * *", "time_zone": "Asia/Tokyo"})
    moment = host.automations.store.save(spec, hourly.id).next_run_at
    assert (moment.hour, moment.minute) == (0, 7)


@pytest.mark.parametrize(
    ("start", "expected"),
    [
        ("2027-03-27T12:00", ["2027-03-28T01:00", "2027-03-29T00:30"]),
        ("2027-10-30T12:00", ["2027-10-31T00:30", "2027-11-01T01:30"]),
    ],
)
def test_a_daily_time_that_the_clock_change_skips_or_repeats_fires_once(start, expected):
    first = next_time("30 2 * * *", "Europe/Berlin", datetime.fromisoformat(start).replace(tzinfo=UTC))
    second = next_time("30 2 * * *", "Europe/Berlin", first)
    assert [f"{one:%Y-%m-%dT%H:%M}" for one in (first, second)] == expected


def test_asked_during_the_repeated_hour_the_next_time_is_still_ahead():
    moment = datetime(2027, 10, 31, 1, 10, tzinfo=UTC)
    assert next_time("30 2 * * *", "Europe/Berlin", moment) > moment


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"cron": "* * * * * *"}, "five fields"),
        ({"cron": "61 * * * *"}, "bad minute"),
        ({"cron": "0 0 30 2 *"}, "bad day-of-month"),
        ({"cron": "² * * * *"}, "cron"),
        ({"cron": "0 9 * * *", "time_zone": "../etc/passwd"}, "time zone"),
        ({}, "needs a cron"),
        ({"cron": "0 9 * * *", "categories": ["General"]}, "no categories"),
    ],
)
def test_a_bad_schedule_is_refused_with_its_cause(fields, cause):
    with pytest.raises(ValidationError, match=cause):
        AutomationSpec(name="a", tool_name="a", trigger="schedule", **fields)


def test_run_now_holds_up_the_schedule_only_while_its_process_lives(host, hourly, monkeypatch):
    def tick(hours):
        host.automations.firings.fire_due(hourly.next_run_at + timedelta(hours=hours))

    def run_and_die(*_arguments):
        tick(0)
        raise SystemExit

    monkeypatch.setattr(host.runner, "run", run_and_die)
    with pytest.raises(SystemExit):
        run_now(host, CLI, hourly.id)
    monkeypatch.setattr(leases, "now", lambda: now() + leases.LASTS)
    tick(1)
    assert [one.state for one in firings(host, hourly)] == ["interrupted", "skipped", "queued"]
    assert "The server stopped" in firings(host, hourly)[0].message
