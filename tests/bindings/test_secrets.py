import json
import threading

import pytest

from tests.support.community import built_in
from tests.support.replays import replay_body
from tests.support.scripts import output_of, run_body, store
from tests.support.web_server import Reply, WebServer
from toolhost.forum import SYSTEM_READER
from toolhost.tools.run import Replay
from toolhost.vault.masking import MASK

__all__ = ["built_in"]

VALUE = "Sk-live/9f8e+7d6c#5b4a"
DECLARED = {"secret_contracts": [{"alias": "key"}]}


@pytest.fixture
def with_secret(host):
    """Runs a body in which `key` is the secret and `url` a parameter."""

    def run(body, url=None, hosts=(), value=VALUE, **fields):
        host.services.vault.set("shop", value, hosts)
        body = f"const key = secrets.get('key'), url = params.url; {body}"
        options = {"secret_bindings": {"key": "shop"}}
        return run_body(host, body, {"url": url}, options=options, **DECLARED, **fields)

    return run


def everything_in(run):
    return run.model_dump_json() + run.recording.model_dump_json()


def test_a_stored_tool_gets_the_current_value_of_its_secret(host):
    tool = store(host, "function invoke() { return secrets.get('key').length }", **DECLARED)
    host.services.vault.set("shop", "first")
    host.services.vault.bind(tool.id, "key", "shop")
    assert host.run("probe", {}).output == 5
    host.services.vault.set("shop", "second")
    assert host.run("probe", {}).output == 6


def test_unbound_aliases_stop_the_run_before_the_script_loads(host):
    run = run_body(host, "console.log('ran')", secret_contracts=[{"alias": "a"}, {"alias": "b"}])
    assert (run.error.kind, run.logs) == ("secret", [])
    assert run.error.message.startswith("Missing required credential bindings for aliases: a, b. An admin")
    assert f"`toolhost secret bind SECRET {run.tool_name}:a`" in run.error.message


def test_an_alias_must_be_declared_and_its_secret_must_exist(host):
    assert "`key` is not declared for this tool." in run_body(host, "secrets.get('key')").error.message
    run = run_body(host, "secrets.get('key')", options={"secret_bindings": {"key": "gone"}}, **DECLARED)
    assert "`key` is bound to a missing credential." in run.error.message


def test_a_secret_is_masked_wherever_a_run_shows_it(with_secret, web_server):
    body = """
        console.log("sending", key);
        chain.setCustomRaw(encodeURIComponent(key));
        globalThis.details = () => `<b>${key}</b>`;
        return [http.post(url, { body: { key } }).body, btoa("ann:" + key)];
    """
    run = with_secret(body, web_server.on("/", lambda request: request.body), ["127.0.0.1"])
    assert web_server.requests[0].json == {"key": VALUE}
    assert run.output == [f'{{"key":"{MASK}"}}', MASK]
    assert "9f8e" not in everything_in(run).replace(run.id, "")
    assert with_secret("throw new Error(key)").error.message.endswith(MASK)


def test_a_token_fetched_during_the_run_is_masked(with_secret, web_server):
    url = web_server.on(
        "/", Reply({"access_token": "at-12345678"}, headers={"Set-Cookie": "sid=ck-12345678"})
    )
    body = "const r = await fetch(url, { headers: { key } }); console.log(...r.headers); return r.json()"
    run = with_secret(body, url, [url])
    assert run.output == {"access_token": MASK}
    assert "-12345678" not in everything_in(run)


def test_a_script_can_have_a_value_masked_also_after_logging_it(host):
    run = run_body(host, "console.log('ticket-77'); return secrets.mask('ticket-77').length + ' ticket-77'")
    assert (run.output, run.logs[0].message) == (f"9 {MASK}", MASK)


def test_the_number_of_masked_values_is_limited(host):
    assert output_of(host, "for (let i = 0; i < 500; i++) secrets.mask('the same'); return 1") == 1
    assert run_body(host, "for (let i = 0; i < 500; i++) secrets.mask('value ' + i)").error.kind == "limit"


@pytest.mark.parametrize(
    "call",
    [
        "http.get(url + '/?key=' + key)",
        "http.get(url + '/' + encodeURIComponent(key))",
        "http.get(url.replace('//', `//ann:${encodeURIComponent(key)}@`))",
        "http.get(url, { headers: { Authorization: 'Basic ' + btoa('ann:' + key) } })",
        "http.post(url, { body: { nested: [key] } })",
        "http.post(url, { body: new TextEncoder().encode(key) })",
        "await fetch(url, { method: 'POST', body: new URLSearchParams({ key }) })",
    ],
)
def test_a_secret_does_not_go_to_a_host_that_a_caller_chose(with_secret, web_server, call):
    run = with_secret(call, web_server.url)
    assert (run.error.kind, web_server.requests) == ("secret", [])
    assert f"toolhost secret hosts shop --host 127.0.0.1:{web_server.server_port}" in run.error.message


def test_a_secret_does_not_go_out_in_a_host_name(with_secret):
    # The list of allowed hosts would refuse the request too, so no name is ever looked up.
    run = with_secret("http.get(`http://${key}.invalid/`)", value="MixedCase123", allowed_hosts=["127.0.0.1"])
    assert run.error.kind == "secret"
    assert "mixedcase123" not in everything_in(run).lower()


def test_a_request_without_the_secret_may_go_anywhere(with_secret, web_server):
    assert with_secret("http.get(url)", web_server.url, ["example.com"]).status == "ok"


def test_a_secret_without_hosts_goes_to_those_in_the_source_or_allowed(with_secret, web_server):
    sending = "http.post(url, { body: key })"
    assert with_secret(sending.replace("url", repr(web_server.url))).status == "ok"
    assert with_secret(sending, web_server.url, allowed_hosts=["127.0.0.1"]).status == "ok"


def test_a_secrets_own_hosts_overrule_the_source(with_secret, web_server):
    run = with_secret(f"http.post('{web_server.url}', {{ body: key }})", hosts=["example.com"])
    assert "it may go only to example.com" in run.error.message


def test_a_secret_that_is_a_url_may_be_requested(with_secret, web_server):
    run = with_secret("return http.post(key).body", value=web_server.on("/hooks/T0K3N", "posted"))
    assert run.output == "posted"
    assert "T0K3N" not in everything_in(run)


def test_one_field_of_a_json_secret_is_guarded_too(with_secret, web_server):
    value = json.dumps({"region": "us", "password": "hunter22"})
    sending = "http.post(url, {{ body: JSON.parse(key).{} }})".format
    assert with_secret(sending("region"), web_server.url, value=value).status == "ok"
    assert with_secret(sending("password"), web_server.url, value=value).error.kind == "secret"


def test_a_redirect_does_not_carry_a_secret_off(with_secret, web_server):
    with WebServer() as other:
        url = web_server.on("/", Reply(status=307, headers={"Location": other.url}))
        in_body = with_secret("await fetch(url, { method: 'POST', body: key })", url, [url])
        in_header = with_secret("await fetch(url, { headers: { 'X-Shop': key } })", url, [url])
    assert (in_body.error.kind, in_header.status) == ("secret", "ok")
    assert [request.headers["X-Shop"] for request in other.requests] == [None]


def test_a_replay_gives_the_same_output_without_the_secret(host, with_secret):
    body = "const { region, password } = JSON.parse(key); return [region, password, btoa('ann:' + password)]"
    run = with_secret(body, value='{"region": "us", "password": "hunter22"}')
    host.services.vault.delete("shop")
    replay = Replay(run.recording.seed, run.started_at, None, lambda *_: run.recording.calls[0].result)
    again = output_of(host, f"const key = secrets.get('key'); {body}", options={"replay": replay}, **DECLARED)
    assert again == run.output == ["us", MASK, MASK]


@pytest.mark.parametrize("text", ["key", """'{"user": "a", "key": ' + key + ', "more": 12345678}'"""])
def test_the_piece_of_a_secret_that_v8_quotes_is_masked(with_secret, text):
    body = f"""
        try {{ JSON.parse({text}) }} catch (error) {{ console.log(error, {{ error }}); throw error }}
    """
    run = with_secret(body, value=VALUE * 3)
    assert run.error.message == f"SyntaxError: {MASK} is not valid JSON"
    assert VALUE[:4] not in everything_in(run)


def test_what_v8_quotes_of_other_text_stays(with_secret):
    assert "<!DOCTYPE" in with_secret("JSON.parse('<!DOCTYPE html>'.repeat(9))").error.message


def test_a_secret_among_refused_arguments_is_masked(with_secret):
    run = with_secret("", url=VALUE, parameters=[{"name": "url", "type": "integer"}])
    assert run.error.kind == "arguments"
    assert VALUE not in everything_in(run)


def test_a_secret_is_masked_in_what_is_posted_to_the_forum(with_secret, built_in):
    body = f"return discourse.createPost({{ topic_id: {built_in.public.topic_id}, raw: `Failed: ${{key}}` }})"
    assert built_in.forum.post(SYSTEM_READER, with_secret(body).output["post_id"]).raw == f"Failed: {MASK}"


def test_a_secret_in_a_custom_field_is_neither_shown_nor_stored_in_clear(host, home, with_secret, built_in):
    field = f"'topic', {built_in.public.topic_id}, 'token'"
    assert with_secret(f"discourse.setCustomField({field}, key)").error is None
    read = f"const kept = discourse.getCustomField({field}); return [kept, kept.length]"
    assert output_of(host, read) == [MASK, len(VALUE)]
    assert not any(VALUE.encode() in file.read_bytes() for file in home.rglob("*") if file.is_file())


def messages_of(run):
    return [line.message for line in run.logs]


def test_the_log_says_where_masking_changed_something(with_secret):
    assert with_secret("console.log(1); return key.length").logs[1:] == []
    run = with_secret("globalThis.details = () => key; chain.setCustomRaw(key); return [key, key]")
    assert messages_of(run) == [
        f"Masking replaced a secret with {MASK} in the {what}."
        for what in ("details", "result", "custom raw text")
    ]


def test_masked_keys_are_numbered_so_that_no_entry_is_lost(host):
    body = "return { [secrets.mask('token-1')]: 1, REDACTED: 2, [secrets.mask('token-2')]: 3, other: 4 }"
    assert output_of(host, body) == {"REDACTED_2": 1, "REDACTED": 2, "REDACTED_3": 3, "other": 4}


@pytest.mark.parametrize(
    ("returns", "result"),
    [
        ({"type": "integer"}, "Number(key)"),
        ({"type": "array", "item_type": "number"}, "[1, Number(key)]"),
        ({"type": "string", "enum": ["open", "48151623"]}, "key"),
    ],
)
def test_masking_never_takes_a_result_out_of_its_declared_type(with_secret, returns, result):
    run = with_secret(f"return {result}", value="48151623", returns=returns)
    assert (run.status, run.output, run.error.kind) == ("error", None, "result")
    assert run.error.message.startswith("The result holds a secret where its declared type has no room")
    assert "48151623" not in everything_in(run).replace(run.id, "")


def test_a_masked_result_that_keeps_its_declared_type_is_returned(with_secret):
    assert with_secret("return `a ${key}`", returns={"type": "string"}).output == f"a {MASK}"


def test_the_token_of_a_webhooks_url_is_masked_where_the_server_quotes_its_path(with_secret, web_server):
    web_server.on("*", lambda request: Reply(f"Cannot POST {request.path}", 404))
    run = with_secret("return http.post(key).body", value=f"{web_server.url}/services/T024BE7LD/x9Qa71LmZ0pR")
    assert run.output == f"Cannot POST /services/{MASK}/{MASK}"
    assert "x9Qa" not in everything_in(run)


def test_the_key_of_a_login_is_masked_and_guarded_on_its_own(with_secret, web_server):
    url, login = web_server.on("/", Reply("Invalid api key: sk_live_51Hx9", 401)), "api:sk_live_51Hx9"
    run = with_secret(
        "return http.get(url, { headers: { Authorization: 'Basic ' + btoa(key) } }).body", url, [url], login
    )
    assert run.output == f"Invalid api key: {MASK}"
    assert "51Hx9" not in everything_in(run)
    assert with_secret("http.post(url, { body: key.slice(4) })", url, value=login).error.kind == "secret"


def test_what_a_run_sends_as_its_authorization_is_masked_everywhere(host, web_server):
    url = web_server.on("/", lambda request: f"Bad {request.headers['Authorization']}")
    body = "return http.get(params.url, { headers: { authorization: `Bearer ${params.token}` } }).body"
    run = run_body(host, body, {"url": url, "token": "user-token-1"})
    assert run.output == f"Bad Bearer {MASK}"
    assert "user-token-1" not in everything_in(run)


def test_a_change_is_not_blamed_on_a_fetch_that_was_under_way(host, web_server):
    arrived, uploaded = threading.Event(), threading.Event()
    web_server.on("/slow", lambda _: str(arrived.set() or uploaded.wait(30)))
    web_server.on("/arrived", lambda _: str(arrived.wait(30)))
    web_server.on("/uploaded", lambda _: str(uploaded.set()))
    body = """const slow = fetch(params.url + "/slow"); http.get(params.url + "/arrived");
        upload.create("a.txt", btoa(secrets.mask("ticket-77")));
        http.get(params.url + "/uploaded"); await slow"""
    run = run_body(host, body, {"url": web_server.url})
    assert messages_of(run) == [f"Masking replaced a secret with {MASK} in what upload.create was given."]


@pytest.mark.parametrize(
    "read", ["JSON.parse(http.get(params.url).body)", "(await fetch(params.url)).json()"]
)
def test_a_run_replays_whose_answer_had_secrets_as_numbers_and_keys(host, with_secret, web_server, read):
    url = web_server.on("/", {"pin": 48151623, "seats": {"token-1": 1, "token-2": 2}})
    run = with_secret(f"return {read}", url, value='{"pin": 48151623, "all": ["token-1", "token-2"]}')
    assert run.output == {"pin": MASK, "seats": {MASK: 1, f"{MASK}_2": 2}}
    assert replay_body(host, run, f"return {read}", **DECLARED).differences == []
