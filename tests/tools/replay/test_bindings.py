"""Each global gives a replay what it gave the run, and does nothing to the world."""

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.support.model_servers import OpenAIServer
from tests.support.pictures import as_base64, picture
from tests.support.replays import replay_body, script_of
from tests.support.scripts import output_of, run_body, run_script, spec_of
from tests.support.web_server import Reply
from toolhost.tools.spec import Tool

DECLARED = {"secret_contracts": [{"alias": "key"}]}
SECRET = "Sk-live/9f8e+7d6c#5b4a"


def replayed_exactly(host, run, body, **fields):
    assert run.error is None, run.error
    replayed = replay_body(host, run, body, **fields)
    assert (replayed.differences, replayed.missing, replayed.by_order, replayed.unused) == ([], [], [], [])
    return replayed.run


@pytest.fixture
def with_secret(host, web_server):
    web_server.on(
        "*", lambda request: {"heard": request.headers["Authorization"], "access_token": "tok-83hd71"}
    )

    def run(body, value=SECRET):
        host.services.vault.set("shop", value, ["127.0.0.1"])
        options = {"secret_bindings": {"key": "shop"}}
        return run_body(host, body, {"url": web_server.url}, options=options, **DECLARED)

    return run


@pytest.mark.parametrize(
    "call",
    [
        "http.get(params.url, {headers: {Authorization: 'Bearer ' + key}})",
        "http.get(params.url, {headers: {Authorization: 'Basic ' + btoa('ada:' + key)}})",
        "http.get(params.url, {headers: {Authorization: 'Basic ' + crypto.base64Encode(key + ':')}})",
        "http.get(params.url, {headers: {Authorization: 'HMAC ' + crypto.hmacSha256(key, 'text')}})",
        "http.get(params.url + '?key=' + encodeURIComponent(key))",
        "http.post(params.url, {body: {key}})",
        "http.get(params.url + '?t=' + JSON.parse(http.post(params.url).body).access_token)",
    ],
)
def test_a_call_that_holds_a_secret_matches_exactly_without_the_secret(host, with_secret, call):
    body = f"const key = secrets.get('key'); return JSON.parse({call}.body)"
    replayed_exactly(host, with_secret(body), body, **DECLARED)


def test_a_json_secret_keeps_its_shape_and_its_private_key_still_signs(host, with_secret):
    pem = rsa.generate_private_key(65537, 2048).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    body = """const account = JSON.parse(secrets.get('key'));
        const assertion = crypto.base64UrlEncode(crypto.signRsaSha256(account.private_key, 'claims'));
        return [account.region, http.post(params.url, {body: {assertion}}).status]"""
    run = with_secret(body, '{"region": "us", "private_key": "' + pem.decode().replace("\n", "\\n") + '"}')
    replayed = replay_body(host, run, body, **DECLARED)
    assert (replayed.matches, replayed.run.output, len(replayed.by_order)) == (True, ["us", 200], 1)


def test_a_draft_may_read_a_declared_secret_or_the_context_that_the_run_never_read(host):
    run = run_body(host, "return 1", context={"username": "ada"})
    body = "return [secrets.get('key'), secrets.get('key'), context.username]"
    replayed = replay_body(host, run, body, **DECLARED)
    assert (replayed.run.output, replayed.missing) == (["REDACTED", "REDACTED", "ada"], [])


def test_a_draft_that_drops_its_alias_fails_as_it_would_for_real(host, with_secret):
    body = "secrets.get('key')"
    assert "is not declared" in replay_body(host, with_secret(body), body).run.error.message


def test_storage_gives_the_recorded_values_and_keeps_its_own(host):
    body = "storage.set('seen', [storage.get('n')]); return [storage.increment('n'), storage.list()]"
    first = run_body(host, body)
    run_body(host, body)
    assert replayed_exactly(host, first, body).output == [1, ["n", "seen"]]
    assert output_of(host, "return [storage.get('n'), storage.get('seen')]") == [2, [1]]


def test_an_upload_is_not_made_again(host):
    body = """const made = upload.create('a.png', params.png);
        chain.setCustomRaw(`![](${made.short_url})`);
        return [made, upload.getBase64(made.id), upload.getUrl(made.short_url)]"""
    run = run_body(host, body, {"png": as_base64(picture())})
    replayed_exactly(host, run, body)
    replay_body(host, run, body.replace("params.png", "btoa('other')"))
    assert len(list(host.services.uploads.files.walk())) == 1


def test_a_model_is_not_asked_again(host):
    body = "return llm.truncate(llm.generate('Say hello'), 2)"
    with OpenAIServer() as model:
        model.add_to(host.services)
        model.will("Hello there, world")
        assert replayed_exactly(host, run_body(host, body), body).output == "Hello there"
        assert len(model.requests) == 1


def test_the_forum_is_read_from_the_recording_and_not_written(host):
    write = "discourse.createStagedUser({email: 'sam@example.com', username: 'sam'})"
    body = f"return [discourse.getUser('sam'), {write}, discourse.getUser('sam').username]"
    run = run_body(host, body, grants=["forum_admin"])
    assert replayed_exactly(host, run, body).output[::2] == [None, "sam"]
    replay_body(host, run, body.replace("sam", "kim"), grants=["forum_admin"])
    assert output_of(host, "return discourse.getUser('kim')") is None


def test_bytes_come_back_as_bytes(host, web_server):
    url = web_server.on("/", Reply(b"\xff\x00\xfe"))
    body = f"""const sent = await fetch('{url}', {{method: 'POST', body: crypto.randomBytes(4)}});
        return [[...new Uint8Array(await sent.arrayBuffer())], crypto.randomUUID()]"""
    assert replayed_exactly(host, run_body(host, body), body).output[0] == [255, 0, 254]


def test_a_test_run_gives_back_its_clock_and_random_numbers(host):
    body = """const before = Date.now(); sleep(20);
        return [before, new Date().toISOString(), Temporal.Now.instant().epochMilliseconds, Math.random()]"""
    replay = replayed_exactly(host, run_body(host, body, options={"test": True}), body)
    replayed_exactly(host, replay, body)


def test_a_production_run_is_replayed_at_the_time_it_began(host):
    run = run_body(host, "return Math.random()")
    output = replay_body(host, run, "return [Math.random(), Date.now()]").run.output
    assert output == [run.output, int(run.started_at.timestamp() * 1000)]


def test_a_prompt_hook_is_replayed_as_that_hook(host):
    script = script_of("") + "function customSystemMessage() { return 'Hi ' + context.username }"
    run = run_script(host, script, context={"username": "ada"}, options={"entry": "customSystemMessage"})
    replayed = host.replays.run(run, Tool(spec_of(script)))
    assert (replayed.matches, replayed.run.output) == (True, "Hi ada")
