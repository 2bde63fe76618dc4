"""Where a credential goes, and that it never comes back."""

import base64
import gzip
import json
from urllib.parse import quote

import pytest

from tests.support.connections import KEY
from tests.support.replays import replay_body
from tests.support.web_server import Reply, WebServer
from toolhost.accounts.caller import CLI
from toolhost.admin import connections, secrets
from toolhost.egress.messages import Url
from toolhost.errors import BlockedError
from toolhost.vault.vault import ToolAlias

# Results are masked too, so the script hands over what it saw backwards.
SEEN = """
let seen;
try {
  const response = await fetch(params.url, {connection: "api"});
  seen = [response.url, response.statusText, [...response.headers], await response.text()];
} catch (error) { seen = error.message; }
return [...JSON.stringify(seen)].reverse().join("");
"""


def seen_at(site, url):
    return site.run(SEEN, {"url": url}).output[::-1]


def basic(login):
    return f"Basic {base64.b64encode(login.encode()).decode()}"


@pytest.mark.parametrize(
    ("kind", "settings", "header", "expected"),
    [
        ("header", {}, "Authorization", f"Bearer {KEY}"),
        ("header", {"header": "X-Key"}, "X-Key", KEY),
        ("header", {"prefix": "Token"}, "Authorization", f"Token {KEY}"),
        ("basic", {"username": "zoë"}, "Authorization", basic(f"zoë:{KEY}")),
        ("basic", {}, "Authorization", basic(f"{KEY}:")),
        ("basic", {"value": "ada:pass:word"}, "Authorization", basic("ada:pass:word")),
    ],
)
def test_the_header_replaces_the_scripts_own(site, web_server, kind, settings, header, expected):
    site.add(kind, **settings)
    params = {"url": web_server.on("/", "ok"), "headers": {header.upper(): "mine"}}
    run = site.run("return http.post(params.url, {connection: 'api', headers: params.headers}).body", params)
    assert (run.output, run.logs) == ("ok", [])
    assert web_server.requests[0].headers.get_all(header) == [expected]


def test_a_key_in_the_query_replaces_the_scripts_own(site, web_server):
    site.add("query", parameter="key")
    assert "7f3a" not in seen_at(site, web_server.on("/", "ok") + "?a=1&k%65y=mine")
    assert web_server.requests[0].query == {"a": ["1"], "key": [KEY]}


@pytest.mark.parametrize(
    "reply",
    [
        Reply(f"Bad key {KEY}"),
        Reply(json.dumps({"key": KEY}).replace("/", "\\/")),
        Reply(f"/next?key={quote(KEY, safe='')}"),
        Reply(base64.b64encode(f"Bearer {KEY}".encode())),
        Reply(f"Bad key {KEY}".encode("utf-16")),
        Reply(gzip.compress(KEY.encode()), headers={"Content-Encoding": "gzip"}),
        Reply(headers={"X-Echo": KEY, "Set-Cookie": f"k={KEY}"}),
        Reply(headers={"Bad Header": KEY}),
        Reply("x", headers={"Content-Encoding": f"zstd {KEY}"}),
        Reply(status=302, headers={"Location": f"/landed?key={quote(KEY)}"}),
    ],
)
def test_an_echo_does_not_enter_the_sandbox(site, web_server, reply):
    site.add("header")
    seen = seen_at(site, web_server.on("/", reply))
    assert "REDACTED" in seen
    assert "7f3a" not in seen


def test_a_later_request_without_the_connection_does_not_get_it_either(site, web_server):
    site.add("header")
    url = web_server.on("/", lambda _: web_server.requests[0].headers["Authorization"])
    body = "http.get(params.url, {connection: 'api'}); return http.get(params.url).body.includes('7f3a')"
    assert site.run(body, {"url": url}).output is False


def test_another_host_is_refused_before_anything_is_sent(site, web_server):
    site.add("header", hosts=["127.0.0.1:1"])
    error = site.get(web_server.url).error
    assert (error.kind, web_server.requests) == ("blocked", [])
    assert "only for 127.0.0.1:1" in error.message


@pytest.mark.parametrize(
    ("kind", "settings"), [("header", {"header": "X-Id"}), ("query", {"parameter": "k"})]
)
def test_a_redirect_keeps_it_only_until_it_leaves_the_hosts(site, web_server, kind, settings):
    def to(url):
        return Reply(status=307, headers={"Location": url})

    site.add(kind, hosts=[web_server.url], **settings)
    with WebServer() as stranger:
        away = stranger.on("/", to(web_server.on("/back", "done")))
        web_server.on("/second", to(f"{away}?k={quote(KEY)}"))
        assert site.get(web_server.on("/first", to("/second"))).output == [200, "done"]
    requests = [*web_server.requests, *stranger.requests]
    assert [r.path for r in requests if "7f3a" in f"{r.headers}{r.query}"] == ["/first", "/second"]
    assert len(requests) == 4


def test_the_secrets_own_hosts_hold(site, host, web_server):
    site.add("header")
    secrets.save(host, CLI, "key", None, ["127.0.0.1:1"])
    assert (site.get(web_server.url).error.kind, web_server.requests) == ("secret", [])


def test_plain_http_to_a_public_name_needs_its_port_listed(services):
    check, url = services.egress.refuse_plain_text, Url.parse("http://api.example.com/")
    with pytest.raises(BlockedError, match="plain http"):
        check(url, (), ["api.example.com"])
    check(url, (), ["api.example.com:80"])
    check(url, ["api.example.com"], [])
    check(Url.parse("https://api.example.com/"), (), [])


def test_an_alias_must_be_declared_and_bound(site, host, web_server):
    site.add("header")
    run = site.run("await fetch(params.url, {connection: 'shop'})", {"url": web_server.url})
    assert "not declared" in run.error.message
    connections.unbind(host, CLI, ToolAlias(site.tool.id, "api"))
    error = site.get(web_server.url).error
    assert (error.kind, web_server.requests) == ("connection", [])
    assert "toolhost connection bind NAME get:api" in error.message
    assert host.tools.list().items[0].unready_connections == ["api"]


def test_a_replay_needs_no_connection(site, host, web_server):
    site.add("header")
    body = f"return http.get('{web_server.on('/', 'ok')}', {{connection: 'api'}}).body"
    run = site.run(body)
    connections.unbind(host, CLI, ToolAlias(site.tool.id, "api"))
    connections.delete(host, CLI, "shop")
    assert replay_body(host, run, body, connections=["api"]).run.output == "ok"
    assert len(web_server.requests) == 1


def test_the_test_button_reports_a_refusal_without_the_key(site, web_server):
    site.add("header", test_url=web_server.on("/me", Reply(f"No such key: {KEY}", 403)))
    assert site.test().message.endswith("status 403. No such key: REDACTED")
    web_server.on("/me", "ok")
    assert site.test().ok
