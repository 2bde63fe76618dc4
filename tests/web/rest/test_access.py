"""Walks every route, so that one added later is covered too."""

import re

import pytest

from tests.support.api import ECHO, new_key, ok, refusal
from tests.support.personas import store_persona
from tests.support.scripts import store

# These take no API key: they are open, or have a sign-in, a signature or an unguessable link of their own.
WITHOUT_A_KEY = re.compile(
    r"/($|admin|assets/|static/|uploads/|webhooks/|healthz$|readyz$|openapi\.json$|api/docs(\.css)?$"
    r"|chat|account|sign-in|sign-out|invitation|oauth/|\.well-known/)"
)
FOR_TOOLS = re.compile(r"POST /api/v1/tools/[^/]+/run|\w+ /api/v1/tool-server/.*|POST /mcp")
FOR_PERSONAS = re.compile(
    r"\w+ /v1/.*|POST /api/v1/conversations(/1/(messages|resume|stop))?"
    r"|GET /api/v1/conversations(/1(/files/1)?)?"
)


@pytest.fixture
def walk(app):
    """Each route's answer to a request with these headers."""
    routes = [
        (method, re.sub(r"<[^>]+>", "1", rule.rule))
        for rule in app.url_map.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
        if not WITHOUT_A_KEY.match(rule.rule) and not rule.endpoint.endswith("refuse_other_methods")
    ]
    assert len(routes) > 50

    def answers(authorization):
        client, headers = app.test_client(), {"Authorization": authorization} if authorization else {}
        return {
            f"{method} {path}": client.open(path, method=method, headers=headers) for method, path in routes
        }

    return answers


def test_every_route_refuses_a_missing_unknown_or_revoked_key(host, walk):
    revoked, good = new_key(host, admin=True), new_key(host, admin=True)
    host.services.keys.revoke(revoked.id)
    for header in (None, "Bearer ", "Bearer thk_é", f"Bearer {revoked.key}", f"Basic {good.key}"):
        for route, response in walk(header).items():
            assert (response.status_code, response.json["error"]["code"]) == (401, "unauthenticated"), route
            assert response.headers["WWW-Authenticate"].split()[0] == "Bearer"


@pytest.mark.parametrize(
    ("scopes", "allowed"),
    [
        ({"tools": [], "personas": [], "name_user": True}, re.compile("nothing")),
        ({"personas": []}, FOR_TOOLS),
        ({"tools": []}, FOR_PERSONAS),
    ],
    ids=["none", "tools", "personas"],
)
def test_every_route_refuses_a_key_without_its_scope(host, walk, scopes, allowed):
    for route, response in walk(f"Bearer {new_key(host, **scopes).key}").items():
        assert (response.status_code == 403) != bool(allowed.fullmatch(route)), route


def test_the_open_pages_say_nothing_of_stored_tools_or_personas(app, host):
    store(host, ECHO, "xyzzy")
    store_persona(host, "xyzzy")
    for path in ("/openapi.json", "/api/docs"):
        response = app.test_client().get(path)
        assert response.status_code == 200 and "xyzzy" not in response.text


def test_a_key_over_its_rate_limit_is_told_when_to_return(host, api, client_with):
    store(host, ECHO)
    limited = client_with(rate_limit=2)
    ok(limited.post("/tools/probe/run"))
    ok(limited.get("http://127.0.0.1/v1/models"))
    response = limited.post("/tools/probe/run")
    assert refusal(response) == (429, "rate_limited")
    assert 0 < int(response.headers["Retry-After"]) <= 60
    ok(api.post("/tools/probe/run"))
