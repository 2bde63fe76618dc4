import pytest

from tests.support.api import ECHO, ok, refusal
from tests.support.scripts import store

RUN = "/tools/probe/run"
ID = [{"name": "id", "type": "string", "required": True}]


def test_a_new_key_runs_a_tool_and_gets_the_run(host, api):
    store(host, "function invoke(p) { console.log('hi'); return {b: p.id, a: 1} }", parameters=ID)
    response = api.post(RUN, json={"params": {"id": "é"}})
    run = ok(response)
    assert (run["status"], run["source"], run["error"]) == ("ok", "rest", None)
    assert list(run["output"].items()) == [("b", "é"), ("a", 1)]
    assert run["logs"] == [{"level": "log", "message": "hi"}]
    assert "recording" not in run and "set-cookie" not in response.headers
    assert host.runs.get(run["id"]).output == run["output"]


def test_a_script_that_throws_is_still_200(host, api):
    store(host, "function invoke() {\n throw new Error('no') }")
    run = ok(api.post(RUN))
    assert (run["status"], run["error"]["kind"], run["error"]["line"]) == ("error", "script", 2)


def test_a_script_cannot_pass_for_a_refusal(host, api):
    store(host, "function invoke() { throw Object.assign(new Error('no'), {code: 'busy'}) }")
    assert ok(api.post(RUN))["status"] == "error"


def test_bad_arguments_are_422_with_a_run_that_names_the_field(host, api):
    store(host, ECHO, parameters=ID)
    response = api.post(RUN, json={"params": {}})
    assert refusal(response) == (422, "arguments")
    run = response.json()
    assert (run["status"], run["error"]["kind"]) == ("error", "arguments")
    assert "id: is required" in run["error"]["message"]


@pytest.mark.parametrize("written", ["1234567890123456789", "1234567890123456789.0"])
def test_a_long_id_keeps_every_digit(host, api, written):
    store(host, ECHO, parameters=ID)
    run = ok(api.post(RUN, content=f'{{"params": {{"id": {written}}}}}'))
    assert run["output"] == {"id": "1234567890123456789"}


@pytest.mark.parametrize("body", [b"", b"{}", b'{"params": null}', b'{"params": ""}', b"\xef\xbb\xbf{}\r\n"])
def test_every_way_to_give_no_arguments_works(host, api, body):
    store(host, ECHO)
    assert ok(api.post(RUN, content=body))["output"] == {}


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"{params", 400, "not valid JSON"),
        (b'{"params": {"id": "\xff"}}', 400, "UTF-8"),
        (b'{"context": {"x": NaN}}', 422, "not finite"),
        (b'{"id": "7"}', 422, "id: Extra inputs"),
        (b'{"context": {"user_id": "x"}}', 422, "context.user_id"),
    ],
    ids=["syntax", "encoding", "number", "unknown field", "context"],
)
def test_a_bad_body_is_refused_with_its_cause(host, api, body, status, cause):
    store(host, ECHO)
    response = api.post(RUN, content=body)
    assert refusal(response) == (status, "invalid")
    assert cause in response.json()["error"]["message"]


def test_half_an_emoji_is_replaced_and_a_whole_one_kept(host, api):
    store(host, "function invoke(p) { return [p.id, context.x] }", parameters=ID)
    body = rb'{"params": {"id": "\ud83d\ude00\ud83d"}, "context": {"x": {"\ud800": 1}}}'
    assert ok(api.post(RUN, content=body))["output"] == ["😀\ufffd", {"\ufffd": 1}]


@pytest.mark.parametrize("depth", [500, 100_000])
def test_a_body_that_is_nested_too_deeply_is_refused(host, api, depth):
    store(host, ECHO)
    assert refusal(api.post(RUN, content='{"context": {"x": ' + "[" * depth + "]" * depth + "}}")) == (
        422,
        "limit",
    )


def test_an_oversized_body_is_refused_with_the_limit(app, host, api):
    store(host, ECHO)
    app.config["MAX_CONTENT_LENGTH"] = 100_000
    response = api.post(RUN, content=b" " * 100_001)
    assert refusal(response) == (413, "limit")
    assert "100,000 bytes" in response.text


def test_naming_a_user_needs_its_scope(host, api, client_with):
    store(host, "function invoke() { return [context.username ?? null, context.feature_name] }")
    for context in ({"username": "sam"}, {"user_id": 0}, {"post_id": 3}, {"channel_id": 1}):
        assert refusal(api.post(RUN, json={"context": context})) == (403, "permission")
    assert ok(api.post(RUN, json={"context": {"feature_name": "shop"}}))["output"] == [None, "shop"]
    trusted = client_with(name_user=True)
    assert ok(trusted.post(RUN, json={"context": {"username": "sam"}}))["output"] == ["sam", "bot"]


@pytest.mark.parametrize("guard", [{"grants": ["forum_admin"]}, {"requires_approval": True}])
def test_a_guarded_tool_runs_only_for_a_key_that_names_it(host, api, admin, client_with, guard):
    store(host, ECHO, **guard)
    assert refusal(api.post(RUN)) == refusal(admin.post(RUN)) == (404, "not_found")
    assert ok(client_with(tools=["probe"]).post(RUN))["status"] == "ok"


def test_a_tool_out_of_reach_looks_like_one_that_does_not_exist(host, api, client_with):
    store(host, ECHO, "other")
    narrow = client_with(tools=["other"])
    missing = api.post(RUN)
    tool = store(host, ECHO)
    unlisted = narrow.post(RUN, json={"context": {"username": "sam"}})
    host.tools.set_enabled(tool.id, False)
    for response in (unlisted, api.post(RUN)):
        assert (response.status_code, response.text) == (404, missing.text)


def test_unknown_routes_and_methods_have_the_error_shape(api):
    assert refusal(api.get("/nothing")) == (404, "not_found")
    response = api.get(RUN)
    assert refusal(response) == (405, "method_not_allowed")
    assert "POST" in response.headers["Allow"]


@pytest.mark.parametrize("context", [{"site_url": "https://other.example"}, {"private_message": True}])
def test_a_new_key_cannot_tell_a_tool_that_it_is_somewhere_else(host, api, client_with, context):
    store(host, ECHO)
    assert refusal(api.post(RUN, json={"context": context})) == (403, "permission")
    ok(client_with(name_user=True).post(RUN, json={"context": context}))


@pytest.mark.parametrize(
    ("path", "body"),
    [
        (RUN, b'{"params": {"id": "1"}}'),
        (RUN, b'\xef\xbb\xbf{"params": {"id": "1"}}'),
        (RUN, b'{"params": {}}'),
        (RUN, b'{"parms": {}}'),
        (RUN, b'{"context": {"username": "sam"}}'),
        (RUN, b"{"),
        ("/tools/unknown/run", b"{}"),
    ],
)
def test_the_shortcut_answers_as_flask_does(host, api, path, body):
    def answer(headers):
        response = api.post(path, content=body, headers=headers)
        fields = map(response.json().get, ("output", "error", "caller"))
        return response.status_code, response.headers["Content-Type"], *fields

    store(host, ECHO, parameters=ID)
    assert answer({}) == answer({"Idempotency-Key": "only-flask-takes-this"})
