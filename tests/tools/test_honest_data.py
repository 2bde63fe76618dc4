"""Data that only looks like a credential reaches the result unchanged, and its run still replays."""

import json
from base64 import b64decode
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.community import built_in
from tests.support.replays import replay_body
from tests.support.scripts import run_body, spec_of
from tests.support.web_server import Reply
from toolhost.forum import SYSTEM_READER
from toolhost.tools.run import Recording, Run
from toolhost.tools.spec import Tool
from toolhost.vault.key_rotation import rotate_key

__all__ = ["built_in"]

READ = "return JSON.parse(http.get(params.url).body)"
RELEASED = json.loads((Path(__file__).parents[1] / "fixtures/released_recordings.json").read_text())


@pytest.fixture
def replayable(host, web_server):
    """Runs a body on a server's answer, and checks that nothing was said and that a replay is exact."""

    def run(answer, body=READ, **fields):
        run = run_body(host, body, {"url": web_server.on("/", answer)}, **fields)
        assert (run.error, [line for line in run.logs if line.level != "log"]) == (None, [])
        again = replay_body(host, run, body, **fields)
        assert (again.differences, again.missing, again.by_order, again.unused) == ([], [], [], [])
        return run

    return run


def test_a_cookie_is_masked_in_its_header_and_not_in_the_data(replayable):
    data = {"id": 48213377, "total": 148213377}
    answer = Reply(data, headers={"Set-Cookie": "author_id=48213377"})
    run = replayable(answer)
    recorded = run.recording.calls[0].result
    assert run.output == json.loads(recorded["body"]) == data
    assert recorded["headers"]["set-cookie"] == "author_id=REDACTED"
    assert replayable(answer, f"{READ}.id", returns={"type": "integer"}).output == 48213377


@pytest.mark.parametrize("send", ["http.get(url).body", "(await fetch(url)).text()"])
@pytest.mark.parametrize("password", ["admin", "hunter2 or 3"])
def test_the_password_in_a_urls_login_is_sent_but_not_kept(replayable, web_server, send, password):
    body = f"""const url = params.url.replace("//", "//sam:{password}@");
      console.log(url, new URL(url).href);
      return {send}"""
    run = replayable(Reply("Ask an administrator."), body)
    login = web_server.requests[0].headers["Authorization"].removeprefix("Basic ")
    assert (run.output, b64decode(login).decode()) == ("Ask an administrator.", f"sam:{password}")
    assert run.recording.calls[0].args[0] == web_server.url.replace("//", "//sam:REDACTED@") + "/"
    assert f":{password[:5]}" not in repr([run.logs, run.calls, run.recording])


def test_a_field_named_authorization_is_data(replayable):
    data = {"authorization": "120000", "amount": 1200000}
    assert replayable(data).output == data


def test_such_values_stay_apart_as_keys(replayable):
    rows = [{"authorization": "A-100001", "sum": 1}, {"authorization": "A-100002", "sum": 2}]
    body = f"{READ}.reduce((sums, row) => ({{ ...sums, [row.authorization]: row.sum }}), {{}})"
    assert replayable(rows, body).output == {"A-100001": 1, "A-100002": 2}


def test_a_post_about_tokens_is_saved_whole(host, built_in):
    raw, post_id = "Call `GET /me?access_token=YOUR_TOKEN` with YOUR_TOKEN.", built_in.public.id
    assert (
        run_body(
            host, f"discourse.editPost({post_id}, params.raw)", {"raw": raw}, grants=["forum_admin"]
        ).error
        is None
    )
    body = f"""const raw = discourse.getPost({post_id}).raw + ' Thanks!';
        discourse.editPost({post_id}, raw); return raw"""
    run = run_body(host, body, grants=["forum_admin"])
    assert built_in.forum.post(SYSTEM_READER, post_id).raw == run.output == f"{raw} Thanks!"
    assert replay_body(host, run, body, grants=["forum_admin"]).matches


def test_a_session_cookie_is_in_no_trace_recording_or_finding(host, home, replayable):
    body = """const cookie = http.get(params.url).headers["set-cookie"], [, id] = cookie.split("=");
        console.log(id); storage.set("session", id); storage.get("session");
        http.get(`${params.url}?s=${id}`, { headers: { Cookie: cookie } }); return id.length"""
    run = replayable(Reply(headers={"Set-Cookie": "sid=ck-9f8e7d6c5b"}), body)
    changed = replay_body(host, run, body.replace("?s=", "?t=").replace("storage.set", "void "))
    assert (run.output, len(changed.by_order), len(changed.unused)) == (13, 1, 1)
    assert (
        "9f8e7d6c5b"
        not in run.model_dump_json() + run.recording.model_dump_json() + changed.model_dump_json()
    )
    assert not any(b"9f8e7d6c5b" in file.read_bytes() for file in home.rglob("*") if file.is_file())


def test_such_a_run_replays_after_the_key_is_rotated(host, replayable):
    run = replayable({"authorization": "120000"})
    list(rotate_key(host.services.database, host.services.cipher))
    assert replay_body(host, run, READ).run.output == {"authorization": "120000"}


def test_data_shaped_like_recorded_bytes_replays_as_data(replayable):
    body = "storage.set('a', { $bytes: 'aGk=' }); return storage.get('a')"
    assert replayable("", body).output == {"$bytes": "aGk="}


@pytest.mark.parametrize("case", RELEASED, ids=lambda case: case["name"])
def test_a_recording_of_the_first_release_still_replays(host, case):
    run = Run.model_validate(case["run"])
    run.recording = Recording.model_validate(case["recording"])
    tool = Tool(spec_of(case["script"], **case["fields"]), checks_arguments=False)
    again = host.replays.run(run, tool)
    assert (again.differences, again.missing, again.by_order, again.unused) == ([], [], [], [])


NAMES = [
    "authorization",
    "Cookie",
    "set-cookie",
    "access_token",
    "refreshToken",
    "id_token",
    "headers",
    "body",
]
NAMES += ["__proto__", "\0blob", "$bytes", "REDACTED"]
TOKENS = ["48213377", "120000", "tok-9f8e7d6c5b", "YOUR_TOKEN"]
tokens = st.sampled_from(TOKENS)
texts = (
    tokens
    | st.text()
    | st.builds("{}{}".format, st.sampled_from(["Bearer ", "sid=", "?access_token="]), tokens)
)
numbers = (
    st.sampled_from([48213377, 148213377, 1200000])
    | st.integers(-(2**53) + 1, 2**53 - 1)
    | st.floats(-1e15, 1e15)
)
keys = st.sampled_from(NAMES) | texts
values = st.recursive(
    st.none() | st.booleans() | numbers | texts,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(keys, inner, max_size=4),
    max_leaves=12,
)
cookies = st.dictionaries(st.sampled_from(["sid", "author_id", "token", "lang"]), tokens)


@settings(max_examples=150)
@given(st.dictionaries(keys, values, min_size=1) | values, cookies, st.booleans())
def test_any_json_without_a_secret_comes_through_unchanged(replayable, value, cookies, escaped):
    text = json.dumps(value, ensure_ascii=escaped)
    header = ", ".join(f"{name}={cookie}; Path=/" for name, cookie in cookies.items())
    body = """const { body, headers } = http.get(params.url);
        return [JSON.parse(body), body, headers['set-cookie']]"""
    assert replayable(Reply(text, headers={"Set-Cookie": header}), body).output == [value, text, header]
