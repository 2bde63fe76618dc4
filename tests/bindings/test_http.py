import base64
import time

import pytest

from tests.support.scripts import cli, output_of, run_body, store
from tests.support.web_server import Reply, WebServer
from toolhost import Toolhost

FEED = '<?xml version="1.0" encoding="windows-1250"?><title>Žluťoučký kůň</title>'
PAGE = "<!doctype html><meta charset=shift_jis><p>日本"
QUOTING_FEED = '<?xml version="1.0"?><rss><![CDATA[<meta charset="koi8-r">]]>kůň</rss>'


@pytest.fixture
def sent(host, web_server):
    """Makes a call with `url` and gives the request that arrived."""

    def send(call):
        output_of(host, f"const url = params.url; {call}", {"url": web_server.on("/", "ok")})
        return web_server.requests[-1]

    return send


def get(host, url, options="{}", **fields):
    return run_body(host, f"return http.get(params.url, {options})", {"url": url}, **fields)


def redirect(to, status=302):
    return Reply(status=status, headers={"Location": to})


def test_any_status_comes_back_with_its_headers(host, web_server):
    output = get(host, web_server.on("/", Reply("gone", 410, {"X-Request-Id": "7"}))).output
    assert (output["status"], output["body"], output["headers"]["x-request-id"]) == (410, "gone", "7")


@pytest.mark.parametrize("verb", ["post", "put", "patch", "delete"])
def test_a_text_body_is_sent_unchanged(sent, verb):
    request = sent(f"http.{verb}(url, {{ body: ' é\\r\\n\\0' }})")
    assert (request.method, request.body) == (verb.upper(), " é\r\n\0".encode())


def test_get_sends_no_body_and_says_so(host, web_server):
    run = get(host, web_server.url, "{ body: { query: 'a' } }")
    assert web_server.requests[0].body == b""
    assert run.logs[0].message.startswith("http.get did not send its `body`.")
    assert get(host, web_server.url, "{ body: null }").logs == []


def test_an_object_is_sent_as_json(sent):
    request = sent("http.post(url, { body: { a: [1, 'é', null] } })")
    assert (request.json, request.headers["Content-Type"]) == ({"a": [1, "é", None]}, "application/json")


def test_an_object_is_sent_as_a_form_when_the_content_type_says_so(sent):
    headers = "{ 'content-type': 'application/x-www-form-urlencoded' }"
    request = sent(
        f"http.post(url, {{ headers: {headers}, body: {{ q: 'a&b', n: [1, 2], on: true, x: null }} }})"
    )
    assert request.body == b"q=a%26b&n=1&n=2&on=true"


def test_the_web_types_are_understood(sent):
    request = sent(
        "http.post(new URL(url), { headers: new Headers({ A: 'b' }), body: new URLSearchParams('q=1') })"
    )
    assert (request.headers["A"], request.body) == ("b", b"q=1")
    assert sent("http.put(url, { body: new Uint8Array([0, 255]).buffer })").body == b"\0\xff"


def test_headers_override_the_defaults_but_not_the_framing(sent):
    request = sent(
        "http.get(url, { headers: { accept: 'text/csv', N: 5, No: null, Host: 'a', 'Content-Length': 9 } })"
    )
    assert request.headers.get_all("Accept") == ["text/csv"]
    assert [request.headers[name] for name in ("N", "No", "Content-Length")] == ["5", None, None]
    assert request.headers["Host"].startswith("127.0.0.1:")


def test_a_line_break_cannot_add_a_header(host, web_server):
    run = get(host, web_server.url, r"{ headers: { A: 'b\r\nX-Injected: 1' } }")
    assert "header A has a line break" in run.error.message
    assert not web_server.requests


def test_a_url_is_normalised_and_its_login_becomes_basic_auth(sent):
    request = sent("http.get(url.replace('//', '//ann:p%40ss@') + 'a/../é b?q=é b#top')")
    assert (request.path, request.query) == ("/%C3%A9%20b", {"q": ["é b"]})
    assert request.headers["Authorization"] == f"Basic {base64.b64encode(b'ann:p@ss').decode()}"


def test_an_unknown_option_is_named_in_the_log(host, web_server):
    [line] = get(host, web_server.url, "{ Authorization: 'x' }").logs
    assert line.level == "warn"
    assert "unknown option `Authorization`" in line.message


@pytest.mark.parametrize(
    ("body", "content_type", "text"),
    [
        ("é’".encode(), "text/plain", "é’"),
        (b"\xe9", 'text/html; Charset="ISO-8859-1"', "é"),
        ("日本".encode("shift_jis"), "text/plain;charset=Shift_JIS", "日本"),
        ("é".encode(), "text/plain; charset=no-such", "é"),
        (b"\xef\xbb\xbf{}", "application/json", "{}"),
        (b"a\xff", "text/plain", "a\ufffd"),
        (FEED.encode("cp1250"), "application/rss+xml", FEED),
        (FEED.encode("cp1250"), "application/octet-stream", FEED),
        (FEED.encode(), "text/xml; charset=utf-8", FEED),
        (PAGE.encode("shift_jis"), "text/html", PAGE),
        (PAGE.encode("utf-16"), "text/html", PAGE),
        (f'["{PAGE}"]'.encode(), "application/json", f'["{PAGE}"]'),
        (f"Write {PAGE}".encode(), "text/plain", f"Write {PAGE}"),
        (f"Notice: {PAGE}".encode("shift_jis"), "text/html", f"Notice: {PAGE}"),
        (f'["{PAGE}"]'.encode(), "text/html", f'["{PAGE}"]'),
        (QUOTING_FEED.encode(), "application/rss+xml", QUOTING_FEED),
        (QUOTING_FEED.encode(), "application/octet-stream", QUOTING_FEED),
    ],
)
def test_text_is_read_in_its_declared_charset_or_else_as_utf8(host, web_server, body, content_type, text):
    url = web_server.on("/", Reply(body, headers={"Content-Type": content_type}))
    both = "return [http.get(params.url).body, await (await fetch(params.url)).text()]"
    assert output_of(host, both, {"url": url}) == [text, text]


def test_base64_encode_gives_the_exact_bytes(host, web_server):
    body = get(host, web_server.on("/", bytes(range(256))), "{ base64Encode: 1 }").output["body"]
    assert body == base64.b64encode(bytes(range(256))).decode()


def test_an_unparsable_url_gives_an_empty_object_and_a_warning(host):
    run = get(host, "no scheme/path")
    assert (run.output, run.usage.http_requests) == ({}, 1)
    assert "cannot be parsed" in run.logs[0].message


def test_only_http_and_https_are_allowed(host, tmp_path):
    assert get(host, tmp_path.as_uri()).error.kind == "blocked"


def test_a_failed_request_can_be_caught(host, web_server):
    url = web_server.on("/", Reply("not gzip", headers={"Content-Encoding": "gzip"}))
    assert output_of(host, f"try {{ http.get('{url}') }} catch (error) {{ return error.code }}") == "http"


def test_the_twenty_first_request_throws_whether_or_not_the_others_failed(host, web_server):
    body = """
        for (let i = 0; i < 10; i++) http.get(params.url);
        for (let i = 0; i < 10; i++) try { http.post(params.url, { headers: { "bad name": "" } }) } catch {}
        http.get(params.url);
    """
    run = run_body(host, body, {"url": web_server.url})
    assert (run.error.kind, run.usage.http_requests, len(web_server.requests)) == ("http_limit", 20, 10)
    assert "Tool made too many HTTP requests" in run.error.message


def test_waiting_costs_no_cpu_time(host, web_server):
    url = web_server.on("/", lambda _: time.sleep(0.5) or "late")
    assert get(host, url, limits={"cpu_ms": 300}).output["body"] == "late"


def test_the_runs_deadline_cuts_a_request_short(home, web_server, monkeypatch):
    monkeypatch.setenv("TOOLHOST_LIMITS_WALL_SECONDS", "1.5")
    with Toolhost() as host:
        assert get(host, web_server.on("/", lambda _: time.sleep(5) or "late")).error.kind == "deadline"


def test_a_response_too_large_for_the_heap_is_a_limit(host, web_server):
    assert get(host, web_server.on("/", bytes(5_000_001))).error.kind == "limit"


def test_a_private_host_can_be_opened_to_one_tool(home, web_server, monkeypatch):
    monkeypatch.delenv("TOOLHOST_PRIVATE_HOSTS")
    with Toolhost() as host:
        assert get(host, web_server.url, private_hosts=["127.0.0.1"]).status == "ok"
        assert get(host, web_server.url).error.kind == "blocked"


def test_redirects_come_back_as_they_are(host, web_server):
    output = get(host, web_server.on("/", redirect("/next"))).output
    assert (output["status"], output["headers"]["location"]) == (302, "/next")


@pytest.mark.parametrize(
    ("status", "method", "body"), [(302, "GET", b""), (303, "GET", b""), (307, "POST", b"x")]
)
def test_a_followed_redirect_changes_the_method_as_in_a_browser(sent, web_server, status, method, body):
    web_server.on("/old", redirect("./", status))
    request = sent(
        "http.post(url + 'old', { body: 'x', followRedirects: true, headers: { Authorization: 'a' } })"
    )
    assert (request.path, request.method, request.body) == ("/", method, body)
    assert request.headers["Authorization"] == "a"


def test_credentials_are_dropped_when_a_redirect_changes_origin(host, web_server):
    headers = "{ Authorization: 'a', Cookie: 'b', 'X-Api-Key': 'c', 'X-Trace': 'd' }"
    with WebServer() as other:
        url = web_server.on("/", redirect(other.on("/", "there")))
        run = get(host, url, f"{{ followRedirects: true, headers: {headers} }}")
    assert (run.output["body"], run.usage.http_requests) == ("there", 2)
    arrived = other.requests[0].headers
    assert [arrived[name] for name in ("Authorization", "Cookie", "X-Api-Key", "X-Trace")] == [None] * 3 + [
        "d"
    ]


@pytest.mark.slow
def test_the_refusal_of_a_private_host_gives_the_command_that_opens_it(host, web_server, monkeypatch):
    monkeypatch.delenv("TOOLHOST_PRIVATE_HOSTS")
    with Toolhost() as strict:
        store(strict, f"const invoke = () => http.get('{web_server.on('/', 'ok')}').body")
        message = strict.run("probe").error.message
        assert "Access tab" in message
        command = message.split("`")[1].replace("HOST", "127.0.0.1").split()
        assert (command[0], cli(*command[1:]).returncode) == ("toolhost", 0)
        assert strict.run("probe").output == "ok"
        assert "toolhost set" not in get(strict, web_server.url).error.message


@pytest.mark.parametrize("rule", ["allowed_hosts", "private_hosts"])
def test_the_rules_hold_on_every_hop(home, web_server, monkeypatch, rule):
    if rule == "private_hosts":
        monkeypatch.delenv("TOOLHOST_PRIVATE_HOSTS")
    with Toolhost() as host, WebServer() as other:
        url = web_server.on("/", redirect(other.url))
        run = get(host, url, "{ followRedirects: true }", **{rule: [web_server.url]})
    assert (run.error.kind, len(web_server.requests), other.requests) == ("blocked", 1, [])


def test_a_redirect_loop_ends(host, web_server):
    run = get(host, web_server.on("/", redirect("/")), "{ followRedirects: true }")
    assert "redirected more than 10 times" in run.error.message


@pytest.mark.parametrize("options", ["false", "''", "{ headers: false }"])
def test_options_that_a_condition_switched_off_are_none(sent, options):
    assert sent(f"http.get(url, {options})").method == "GET"


def test_a_header_may_list_its_values(sent):
    assert sent("http.get(url, { headers: { Accept: ['a/b', 'c/d'] } })").headers["accept"] == "a/b, c/d"


def test_a_missing_url_is_one_that_cannot_be_parsed(host):
    assert output_of(host, "return http.get(params.url)") == {}
