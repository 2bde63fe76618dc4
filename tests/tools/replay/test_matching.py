from itertools import count

import pytest

from tests.support.replays import replay_body
from tests.support.scripts import run_body
from toolhost.errors import InvalidError

A, B, C = (f"http.get(params.url + '/{path}').body" for path in "abc")


@pytest.fixture
def record(host, web_server):
    """The server answers with the path, and how many requests came before."""
    numbers = count()
    web_server.on("*", lambda request: f"{request.path[1:]}{next(numbers)}")
    return lambda body: run_body(host, body, {"url": web_server.url})


def test_an_unchanged_script_matches_and_sends_nothing(host, record, web_server):
    body = f"return [{A}, {A}, {B}]"
    replayed = replay_body(host, record(body), body)
    assert replayed.run.output == ["a0", "a1", "b2"]
    assert (replayed.matches, replayed.by_order, replayed.unused) == (True, [], [])
    assert (replayed.run.source, len(web_server.requests)) == ("replay", 3)


def test_calls_in_another_order_match_by_their_arguments(host, record):
    replayed = replay_body(host, record(f"return [{A}, {B}]"), f"return [{B}, {A}].reverse()")
    assert (replayed.matches, replayed.by_order) == (True, [])


def test_the_order_of_keys_in_arguments_does_not_matter(host, record):
    run = record("return http.get(params.url, {headers: {a: '1', b: '2'}}).body")
    assert not replay_body(
        host, run, "return http.get(params.url, {headers: {b: '2', a: '1'}}).body"
    ).by_order


def test_a_call_with_other_arguments_matches_by_order_and_says_how_they_differ(host, record, web_server):
    replayed = replay_body(host, record(f"return [{A}, {B}]"), f"return [{A}, {C}]")
    (note,) = replayed.by_order
    assert replayed.matches
    assert f'-  "{web_server.url}/b"\n+  "{web_server.url}/c"' in note.diff


def test_a_new_call_does_not_take_the_reply_of_a_later_one(host, record):
    replayed = replay_body(host, record(f"return {A}"), f"try {{ return {C} }} catch {{}}; return {A} + '!'")
    assert replayed.matches  # The draft never gets to A, so C has its reply.
    replayed = replay_body(host, record(f"return {A}"), f"try {{ {C} }} catch {{}}; return {A}")
    assert (replayed.run.output, replayed.by_order) == ("a1", [])
    assert [note.arguments[-3:] for note in replayed.missing] == ['/c"']


def test_a_call_that_was_not_recorded_is_reported_even_if_the_script_catches_it(host, record, web_server):
    body = "try { http.post(params.url) } catch (error) { console.log(error.code) } return 1"
    replayed = replay_body(host, record("return 1"), body)
    assert (replayed.matches, replayed.differences, web_server.requests) == (False, [], [])
    assert [note.name for note in replayed.missing] == ["http.post"]
    assert replayed.run.logs[0].message == "not_recorded"


def test_an_uncaught_missing_call_ends_the_replay_on_its_line(host, record):
    error = replay_body(host, record("return 1"), "\nawait fetch(params.url)").run.error
    assert error.line == 2
    assert "fetch was not sent, as this is a replay" in error.message


def test_calls_that_the_draft_no_longer_makes_are_listed(host, record):
    replayed = replay_body(host, record(f"{B}; return {A}"), f"return {A}")
    assert replayed.matches
    assert [(note.name, note.arguments[-3:]) for note in replayed.unused] == [("http.get", '/b"')]


def test_a_reply_too_large_to_keep_is_reported_and_not_fetched_again(host, web_server):
    body = f"return http.get('{web_server.on('/', 'x' * 2_100_000)}').body.length"
    (note,) = replay_body(host, run_body(host, body), body).missing
    assert (note.reason, len(web_server.requests)) == ("Its reply was too large to keep.", 1)


def test_a_recorded_error_is_thrown_again_with_its_code(host, web_server):
    call = f"http.get('{web_server.url}')"
    run = run_body(host, call, allowed_hosts=["example.com"])
    assert run.error.kind == "blocked"
    assert replay_body(host, run, call).matches
    caught = replay_body(host, run, f"try {{ {call} }} catch (e) {{ return [e.code, e.message] }}")
    assert caught.run.output == ["blocked", run.error.message]


def test_a_run_refused_for_its_arguments_can_be_replayed_on_a_draft_that_takes_them(host):
    def taking(kind):
        return {"parameters": [{"name": "id", "type": kind, "description": "An id"}]}

    run = run_body(host, "return params.id", {"id": "A7"}, **taking("number"))
    assert run.error.kind == "arguments"
    assert replay_body(host, run, "return params.id", **taking("number")).matches
    assert replay_body(host, run, "return params.id", **taking("string")).run.output == "A7"


def test_a_run_without_a_recording_is_refused(host):
    run = run_body(host, "return 1")
    run.recording = None
    with pytest.raises(InvalidError, match="has no recording"):
        host.replays.run(run, None)
