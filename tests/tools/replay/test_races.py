"""Overlapping calls and timers end in the recorded order."""

import threading
import time

import pytest

from tests.support.replays import replay_body
from tests.support.scripts import run_body
from toolhost import Toolhost
from toolhost.tools.timeline import Span, Timeline

HELPERS = """const get = (path) => fetch(params.url + path).then((reply) => reply.text());
    const after = (ms) => new Promise((resolve) => setTimeout(resolve, ms, 'timer'));"""


@pytest.fixture
def record(host, web_server):
    released = threading.Event()
    web_server.on("/quick", "quick")
    web_server.on("/slow", lambda _: time.sleep(0.5) or "slow")
    web_server.on("/never", lambda _: released.wait(60) and "never")
    yield lambda body: run_body(host, HELPERS + body, {"url": web_server.url})
    released.set()


@pytest.mark.parametrize(
    "body",
    [
        "return Promise.race([get('/never'), get('/quick')])",
        "return Promise.race([get('/never'), after(50)])",
        "return Promise.race([get('/slow'), after(60000)])",
        "let end; await Promise.all(['/slow', '/quick'].map(async at => end = await get(at))); return end",
        "return Promise.race([get('/slow').then(() => get('/never')), after(3000)])",
    ],
)
def test_a_race_has_the_recorded_winner(host, record, body):
    run = record(body)
    replayed = replay_body(host, run, HELPERS + body)
    assert run.error is None
    assert (replayed.run.output, replayed.missing, replayed.by_order) == (run.output, [], [])


def test_waiting_for_a_call_that_was_never_started_ends_a_replay_at_once(host, record):
    # This gives the event loop a wrong id for each call.
    body = """const { set } = Map.prototype;
        Map.prototype.set = function (key, value) { return set.call(this, key === 0 ? 7 : key, value) };
        return get('/quick')"""
    replayed = replay_body(host, record("return get('/quick')"), HELPERS + body).run
    assert replayed.error.kind == "internal"


def test_a_draft_with_a_shorter_timeout_times_out(host, record):
    run = record("return Promise.race([get('/slow'), after(60000)])")
    assert (
        replay_body(host, run, HELPERS + "return Promise.race([get('/slow'), after(100)])").run.output
        == "timer"
    )


def test_waiting_for_a_reply_that_never_came_is_reported(host, record):
    run = record("return Promise.race([get('/never'), after(50)])")
    (note,) = replay_body(host, run, HELPERS + "return get('/never')").missing
    assert note.reason == "The recorded run ended before its reply came."


@pytest.mark.slow
@pytest.mark.usefixtures("record")
def test_a_run_that_ran_out_of_time_in_a_call_does_so_again(web_server):
    body = f"try {{ http.get('{web_server.url}/never') }} catch {{}} return 1"
    with Toolhost(limits={"wall_seconds": 5}) as host:
        run = run_body(host, body)
        assert run.error.kind == "deadline"
        assert replay_body(host, run, body).matches


def test_time_spent_in_a_blocking_call_counts_for_the_calls_under_way():
    timeline = Timeline()
    timeline.answered(Span(0, 300))
    timeline.started(7)
    timeline.answered(Span(1, 250))
    assert timeline.wait(20) == (None, 20)
    assert timeline.wait(100) == (7, 30)
