"""Codes and tokens: who gets them, what they reach, and what ends them."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy import select, update

from tests.support.api import ECHO
from tests.support.browser import PASSWORD
from tests.support.members import member_client
from tests.support.oauth_client import BASE, OAuthClient, query_of
from tests.support.panel_client import signed_in_client
from tests.support.scripts import store
from toolhost.accounts.groups import GroupSpec
from toolhost.accounts.members import MemberSettings
from toolhost.db.base import now
from toolhost.db.oauth import OAuthTokenRow
from toolhost.operations.redaction import Redactor
from toolhost.web.mcp.oauth import provider

WHO = "function invoke() { return context.caller }"


def error_of(response):
    return response.status_code, response.json["error"]


def actions(host):
    return [entry.action for entry in host.services.audit_log.list(search="client").items]


def test_tools_run_as_the_person_who_allowed_the_client(app, host, mia, desk):
    store(host, WHO)
    noah = member_client(app, "noah")
    for person, client in ((mia, desk.connect(mia)), (noah, OAuthClient(app, desk.id).connect(noah))):
        direct = client.send("tools/call", name="probe").json["result"]
        code = {"code": "return await tools.probe({})"}
        in_code = client.send("tools/call", "/mcp?mode=code", name="run_code", arguments=code).json["result"]
        assert direct["structuredContent"]["result"] == person.person.reference
        assert in_code["structuredContent"]["result"] == person.person.reference


def test_a_change_of_groups_counts_from_the_next_request(host, mia, desk):
    store(host, ECHO, "kept"), store(host, ECHO, "taken")
    assert desk.connect(mia).tools() == ["kept", "taken"]
    groups = host.services.groups
    groups.update(groups.get("mia").id, GroupSpec(name="mia", tools=("kept",)))
    assert desk.tools() == ["kept"]
    assert desk.send("tools/call", name="taken").json["error"]["code"] == -32602
    code = {"code": "return await tools.taken({})"}
    assert desk.send("tools/call", "/mcp?mode=code", name="run_code", arguments=code).json["result"][
        "isError"
    ]


def test_an_admins_client_gets_none_of_an_admins_rights(app, host, desk):
    store(host, ECHO, "guarded", grants=["forum_admin"])
    store(host, "async function invoke() { return tools.guarded({}) }", "outer", uses=["guarded"])
    assert desk.connect(signed_in_client(app)).tools() == ["outer"]
    assert "may not run guarded" in desk.send("tools/call", name="outer").json["result"]["content"][0]["text"]


def test_a_token_is_good_for_nothing_else(app, desk):
    tokens = desk.connect(signed_in_client(app)).tokens
    headers = {"Authorization": f"Bearer {tokens['access_token']}"}
    for path in ("/api/v1/tools", "/api/v1/keys", "/v1/models"):
        assert desk.http.get(path, headers=headers).status_code == 401
    assert desk.http.get("/admin/tools", headers=headers).status_code == 302
    assert desk.send(url="http://127.0.0.1/mcp").status_code == 401
    assert not desk.is_admitted(tokens["refresh_token"])
    assert error_of(desk.refresh(tokens["access_token"])) == (400, "invalid_grant")
    assert error_of(desk.refresh(resource="https://other.example/mcp")) == (400, "invalid_target")
    assert desk.is_admitted()


@pytest.mark.parametrize(
    ("change", "error"),
    [
        ({"code_verifier": "x" * 43}, "invalid_grant"),
        ({"code_verifier": None}, "invalid_request"),
        ({"redirect_uri": "https://client.example/other"}, "invalid_grant"),
        ({"resource": f"{BASE}/api/v1"}, "invalid_target"),
        ({"client_id": "é\x00"}, "invalid_client"),
    ],
)
def test_a_code_is_bound_to_its_request(mia, desk, change, error):
    code = query_of(desk.ask(mia))["code"]
    assert error_of(desk.redeem(code, **change)) == (400, error)
    answer = desk.redeem(code, resource=f"{BASE}/mcp?mode=code")
    assert (answer.json["scope"], answer.headers["Cache-Control"]) == ("tools", "no-store")


def test_another_client_can_neither_use_nor_end_a_clients_tokens(app, mia, desk):
    other = OAuthClient(app)
    other.verifier = desk.verifier
    assert error_of(other.redeem(query_of(desk.ask(mia))["code"])) == (400, "invalid_grant")
    token = desk.connect(mia).tokens["refresh_token"]
    assert error_of(other.refresh(token)) == (400, "invalid_grant")
    assert other.post("/oauth/revoke", token=token).status_code == 400
    assert desk.refresh().status_code == 200
    assert error_of(other.refresh(token)) == (400, "invalid_grant") and desk.is_admitted()


def test_a_code_that_comes_again_revokes_its_tokens(mia, desk):
    code = query_of(desk.ask(mia))["code"]
    desk.tokens = desk.redeem(code).json
    assert error_of(desk.redeem(code)) == (400, "invalid_grant")
    assert not desk.is_admitted()


def test_refresh_tokens_rotate_and_a_spent_one_revokes_the_family(app, host, mia, desk):
    laptop = OAuthClient(app, desk.id).connect(mia)
    first = desk.connect(mia).tokens
    desk.tokens = desk.refresh().json
    desk.tokens = desk.refresh().json
    assert desk.is_admitted() and desk.is_admitted(first["access_token"])
    assert error_of(desk.refresh(first["refresh_token"])) == (400, "invalid_grant")
    assert not desk.is_admitted() and error_of(desk.refresh()) == (400, "invalid_grant")
    assert laptop.is_admitted()
    assert actions(host) == ["client.token_reused", "client.allow", "client.allow"]


def test_refreshes_at_once_leave_no_two_families(app, mia, desk):
    token = desk.connect(mia).tokens["refresh_token"]
    with ThreadPoolExecutor(4) as threads:
        answers = list(threads.map(lambda _: OAuthClient(app, desk.id).refresh(token), range(4)))
    assert sorted(answer.status_code for answer in answers)[1:] == [400] * 3
    assert not desk.is_admitted()


def test_refreshing_is_rate_limited(mia, desk, monkeypatch):
    monkeypatch.setattr(provider, "REFRESHES_PER_HOUR", 1)
    desk.tokens = desk.connect(mia).refresh().json
    assert error_of(desk.refresh()) == (429, "temporarily_unavailable") and desk.is_admitted()


def test_a_client_with_a_secret_must_send_it(app, mia):
    client = OAuthClient(app, token_endpoint_auth_method="client_secret_basic")
    secret, code = client.registration["client_secret"], query_of(client.ask(mia))["code"]
    for wrong in (None, "wrong"):
        assert error_of(client.redeem(code, client_secret=wrong)) == (401, "invalid_client")
    client.tokens = client.redeem(code, client_id=None, auth=(client.id, secret)).json
    assert client.refresh(client_secret=secret).status_code == 200


def test_a_client_that_does_not_refresh_gets_no_refresh_token(app, mia):
    assert "refresh_token" not in OAuthClient(app, grant_types=["authorization_code"]).connect(mia).tokens


def test_each_kind_expires(host, mia, desk):
    code = query_of(desk.ask(mia))["code"]
    desk.connect(mia)
    with host.services.database.write() as session:
        session.execute(update(OAuthTokenRow).values(expires_at=now() - timedelta(seconds=1)))
    assert error_of(desk.redeem(code)) == error_of(desk.refresh()) == (400, "invalid_grant")
    assert 'error="invalid_token"' in desk.send().headers["WWW-Authenticate"]


@pytest.mark.parametrize("kind", ["access_token", "refresh_token"])
def test_a_client_can_hand_its_tokens_back(host, mia, desk, kind):
    token = desk.connect(mia).tokens[kind]
    assert [desk.post("/oauth/revoke", token=token).status_code for _ in range(2)] == [200, 200]
    assert not desk.is_admitted() and actions(host) == ["client.sign_out", "client.allow"]


@pytest.mark.parametrize("event", ["disabled", "deleted", "unlinked", "new password"])
def test_what_ends_a_members_sessions_ends_their_clients(host, mia, desk, event):
    desk.connect(mia)
    members, member_id = host.services.members, mia.person.id
    if event == "disabled":
        for enabled in (False, True):
            members.update(member_id, MemberSettings(name="mia", groups=("mia",), enabled=enabled))
    elif event == "deleted":
        members.delete(member_id)
    elif event == "unlinked":
        host.services.people.end_sessions(mia.person.reference)
    else:
        members.set_password("mia", PASSWORD)
    assert not desk.is_admitted() and error_of(desk.refresh()) == (400, "invalid_grant")


def test_an_admins_clients_follow_their_role_and_password(app, host, mia, desk):
    store(host, ECHO)
    desk.connect(signed_in_client(app, "ada"))
    host.services.admins.set_role("ada", "read_only")
    assert desk.tools() == []
    host.services.admins.set_password("ada", PASSWORD)
    assert not desk.is_admitted()


def test_no_token_is_stored_or_logged(host, mia, desk):
    tokens = [desk.connect(mia).tokens[kind] for kind in ("access_token", "refresh_token")]
    with host.services.database.read() as session:
        stored = str(session.execute(select(OAuthTokenRow.__table__)).all())
    logged = Redactor(host.settings).redact(" ".join(tokens))
    assert not any(token[4:] in stored + logged for token in tokens)
