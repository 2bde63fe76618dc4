"""Seeing and revoking clients, at each interface, and what becomes of them over time."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from click.testing import CliRunner

from tests.support.api import new_key, ok, refusal
from tests.support.members import member_client
from tests.support.oauth_client import CALLBACK, OAuthClient
from tests.support.panel_client import signed_in_client
from tests.support.scripts import store
from tests.support.waiting import wait_until
from toolhost import Toolhost
from toolhost.accounts.caller import CLI
from toolhost.admin import members
from toolhost.cli.root import root
from toolhost.db.base import now
from toolhost.jobs import Handler
from toolhost.operations.backup.restoring import restore
from toolhost.operations.backup.saving import back_up
from toolhost.operations.housekeeping import Housekeeping
from toolhost.settings import Settings
from toolhost.web.app import create_app
from toolhost.web.mcp import post_handler


def newest(host):
    return host.services.authorizations.list().items[0].id


def test_people_see_and_revoke_only_their_own(app, host, mia, desk):
    desk.connect(mia)
    revoke = f"/account/clients/{newest(host)}/revoke"
    # The first admin has the same number as the first member.
    owner = signed_in_client(app, "ada")
    owner.sign_in("owner")
    for other in (member_client(app, "noah"), owner):
        assert "Desk" not in other.get("/account/clients").text
        assert other.post(revoke).status_code == 404
    assert "Desk" in mia.get("/account/clients").text and desk.is_admitted()
    assert mia.post(revoke).status_code == 200 and not desk.is_admitted()
    entry = host.services.audit_log.list().items[0]
    assert (entry.action, entry.actor) == ("client.revoke", "member 1 (mia)")


def test_an_admin_revokes_a_client_for_everyone_in_the_panel(app, host, mia, desk):
    other = OAuthClient(app).connect(mia)
    noahs = OAuthClient(app, desk.connect(mia).id).connect(member_client(app, "noah"))
    ada, revoke = signed_in_client(app), f"/admin/mcp-clients/{newest(host)}/revoke"
    assert "noah" in ada.get("/admin/mcp-clients").text
    assert (
        mia.post(revoke).status_code
        == signed_in_client(app, "rita", "read_only").post(revoke).status_code
        == 403
    )
    assert ada.post(revoke, {"for_everyone": "yes"}).status_code == 200
    assert [client.is_admitted() for client in (desk, noahs, other)] == [False, False, True]


@pytest.mark.parametrize("taken_back", ["key", "client", "person"])
def test_a_running_call_ends_with_its_admission_and_no_other_does(
    app, host, mia, desk, web_server, monkeypatch, taken_back
):
    monkeypatch.setattr(post_handler, "CHECK_SECONDS", 0.02)
    store(host, f"function invoke() {{ http.get('{web_server.on('/begun', '')}'); sleep(25000) }}")
    noahs = OAuthClient(app).connect(member_client(app, "noah"))
    services, key, noahs_id = host.services, new_key(host), newest(host)
    desk.connect(mia)
    token, take_back = {
        "key": (key.key, lambda: services.keys.revoke(key.id)),
        "client": (None, lambda: services.authorizations.revoke(newest(host))),
        "person": (None, lambda: members.delete(host, CLI, mia.person.id)),
    }[taken_back]
    with ThreadPoolExecutor(2) as threads:
        call = threads.submit(desk.send, "tools/call", token=token, name="probe")
        other = threads.submit(noahs.send, "tools/call", name="probe")
        wait_until(lambda: len(web_server.requests) == 2)
        take_back()
        assert call.result().json["result"]["isError"] and not other.done()
        services.authorizations.revoke(noahs_id)
    assert [run.error_kind for run in host.history.search().items] == ["stopped"] * 2


def test_over_rest(app, admin, api, mia, desk):
    OAuthClient(app, desk.id).connect(member_client(app, "noah"))
    assert desk.connect(mia).is_admitted()
    [found] = ok(admin.get("/mcp-clients", params={"person": mia.person.reference}))["items"]
    assert (found["client_name"], found["person_name"], found["redirect_uri"]) == ("Desk", "mia", CALLBACK)
    assert found["last_used_at"] and refusal(api.get("/mcp-clients")) == (403, "permission")
    ok(admin.delete(f"/mcp-clients/{found['id']}"), 204)
    assert not desk.is_admitted() and len(ok(admin.get("/mcp-clients"))["items"]) == 1
    assert refusal(admin.delete(f"/mcp-clients/{found['id']}")) == (404, "not_found")


def test_on_the_command_line(mia, desk):
    def command(*args):
        return CliRunner().invoke(root, ["client", *args], catch_exceptions=False).output

    desk.connect(mia)
    [found] = json.loads(command("list", "--json"))
    assert "mia (member:1)" in command("list", "--person", "member:1")
    assert command("revoke", str(found["id"])) == "Revoked Desk for mia.\n" and not desk.is_admitted()


@pytest.mark.slow
def test_retention_forgets_unused_clients_and_expired_tokens(app, host, mia, desk):
    never_allowed, services = OAuthClient(app), host.services
    services.jobs.start(Handler("idle", print))
    desk.connect(mia)

    def left_after(days):
        Housekeeping(host).delete_old_records(now() + timedelta(days=days), lambda: None)
        clients = [bool(services.oauth_clients.find(client.id)) for client in (never_allowed, desk)]
        return [*clients, bool(services.authorizations.token("refresh", desk.tokens["refresh_token"]))]

    assert [left_after(days) for days in (6, 8, 31, 366)] == [
        [True, True, True],
        [False, True, True],
        [False, True, False],
        [False, False, False],
    ]


def test_a_client_goes_on_after_a_restore(host, mia, desk, tmp_path):
    desk.connect(mia)
    back_up(host.settings, tmp_path / "site.tar")
    key = (host.settings.home / "secret.key").read_text().strip()
    settings = Settings.load(home=tmp_path / "new", secret_key=key).model_copy(update={"database_url": None})
    restore(settings, tmp_path / "site.tar")
    with Toolhost(
        settings.home, secret_key=key, database_url=f"sqlite:///{settings.home}/toolhost.db"
    ) as restored:
        desk.http = create_app(restored).test_client()
        assert desk.is_admitted() and desk.refresh().status_code == 200
