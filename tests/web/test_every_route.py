"""Walks every route of the app as a visitor, as a member and as another member.

A new route is covered as it stands: it must refuse until it is listed here. Mia's records are the first of
their kinds, so the id 1 in an address names hers. A new kind of record that members own belongs in `mia`.
"""

import re
from io import BytesIO

import pytest
from sqlalchemy import select

from tests.support.api import app, model
from tests.support.browser import PASSWORD
from tests.support.members import member_client
from tests.support.model_servers import call
from tests.support.oauth_client import OAuthClient
from tests.support.panel_client import PanelClient
from tests.web.chat.chatting import Member, store_refund
from toolhost.accounts.identities import Profile
from toolhost.connections.sign_in.providers import ProviderSpec
from toolhost.db.schema import all_tables

__all__ = ["app", "model"]

HERS = "only-for-mia"
PUBLIC = {
    *("static", "panel_outside.asset", "panel_outside.root", "panel.unknown", "health.healthz"),
    *("api_docs.description", "api_docs.page", "api_docs.style_sheet", "served_uploads.serve"),
    *("sign_in.sign_in", "sign_in.sign_out", "sign_in.invitation", "panel.account.sign_in"),
    *("panel.account.welcome", "provider_sign_in.begin", "provider_sign_in.callback", "webhooks.discourse"),
    *("oauth.describe_resource", "oauth.describe_server", "oauth.register", "oauth.issue_tokens"),
    "mcp.refuse_other_methods",
}
FOR_MEMBERS = ("/chat", "/account", "/oauth/authorize")
COUNTERS = ("rate_windows", "daily_spending", "budget_holds", "model_usage", "run_tall", "job_", "leases")


@pytest.fixture
def mia(app, host, model):
    """She has an answer, a file, a call that waits for her approval, a linked provider and an MCP client."""
    store_refund(host, approver="asker")
    model.will(f"Hello, {HERS}", call("refund", order_id=9), *["Done."] * 10)
    mia = Member(app, "mia")
    mia.say(HERS, files=(BytesIO(HERS.encode()), f"{HERS}.txt"))
    mia.say("Refund it")
    spec = ProviderSpec(name="Acme", issuer=model.url, client_id="toolhost", enabled=False)
    provider = host.services.providers.create(spec)
    host.services.identities.link(mia.person.reference, provider.id, Profile("1", HERS, HERS, None, ()))
    OAuthClient(app, client_name=HERS).connect(mia.client)
    return mia


def walk(app, client, mia, *, with_csrf_token=True):
    """Each route's answer to each method, asked about Mia's conversation."""
    about, answers = {"conversation_id": mia.id}, {}
    (file,) = mia.transcript.entries[0].attachments
    form = {**about, "message": "Hello", "rating": "up", "current": PASSWORD, "password": "short"}
    token = re.search(r'name="csrf-token" content="([^"]+)"', client.get("/admin/nowhere").text)[1]
    headers = {"HX-Request": "true", "X-CSRFToken": token if with_csrf_token else ""}
    for rule in sorted(app.url_map.iter_rules(), key=harmless_first):
        path = rule.rule.replace("<int:file_id>", str(file.id))
        path = re.sub(r"<[^>]+>", "1", re.sub(r"<any\((\w+)[^>]+>", r"\1", path))
        for method in sorted(rule.methods - {"HEAD", "OPTIONS"}):
            answers[rule.endpoint, method, path] = client.http.open(
                path, method=method, query_string=about, data=form, headers=headers, buffered=True
            )
    return answers


def harmless_first(rule):
    """Or a route would find nothing left to show or to change."""
    ends_the_session = rule.endpoint == "sign_in.sign_out", rule.endpoint == "account.unlink"
    return *ends_the_session, "delete" in rule.endpoint, "GET" not in rule.methods


def where(answers, holds):
    return {route for route, answer in answers.items() if holds(answer)}


def rows(host):
    with host.services.database.read() as session:
        tables = [table for table in all_tables().sorted_tables if not table.name.startswith(COUNTERS)]
        return {(table.name, repr(row)) for table in tables for row in session.execute(select(table))}


def shows_hers(answer):
    return HERS.encode() in answer.data + str(answer.headers).encode()


def test_a_visitor_is_refused_everywhere_but_on_the_public_routes(app, host, mia):
    before, answers = rows(host), walk(app, PanelClient(app), mia)
    assert {route[0] for route in where(answers, lambda answer: answer.status_code != 401)} == PUBLIC
    assert where(answers, lambda answer: shows_hers(answer) or answer.status_code == 500) == set()
    assert before - rows(host) == set()


def test_a_member_reaches_only_the_members_pages(app, host, mia):
    before, answers = rows(host), walk(app, mia.client, mia)
    guarded = {route: answer.status_code for route, answer in answers.items() if route[0] not in PUBLIC}
    assert {route for route, status in guarded.items() if status not in (401, 403)} <= {
        route for route in guarded if route[2].startswith(FOR_MEMBERS)
    }
    assert {status for route, status in guarded.items() if route[2].startswith("/admin")} == {403}
    assert where(answers, lambda answer: answer.status_code == 500) == set()
    # So the same walk by someone else does ask for her records, and would change them.
    assert {route[0] for route in where(answers, shows_hers)} >= {
        "chat.pages.file",
        "account.index",
        "own_clients.index",
    }
    assert {table for table, _row in before - rows(host)} >= {
        "conversations",
        "identities",
        "oauth_authorizations",
    }


def test_another_member_sees_and_changes_nothing_of_hers(app, host, mia):
    before = rows(host)
    noor = member_client(app, "noor")
    answers = walk(app, noor, mia)
    assert where(answers, lambda answer: shows_hers(answer) or answer.status_code == 500) == set()
    assert before - rows(host) == set()


def test_a_members_cookie_changes_nothing_without_the_csrf_token(app, host, mia):
    before, answers = rows(host), walk(app, mia.client, mia, with_csrf_token=False)
    changes = {route for route in answers if route[1] != "GET" and route[2].startswith(FOR_MEMBERS)}
    assert {answers[route].status_code for route in changes} == {403}
    assert before - rows(host) == set()
