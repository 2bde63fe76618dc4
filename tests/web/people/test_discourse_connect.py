from urllib.parse import parse_qsl, urlencode, urlsplit

import httpx
import pytest

from tests.support.discourse_stand_in.connect import signed
from tests.support.members import admit, member_client, person_of
from tests.support.oauth_client import OAuthClient
from tests.support.panel_client import PanelClient, signed_in_client
from tests.web.people.forum_sign_in import SECRET, SPEC, answer_to, leave, link, sign_in
from toolhost.accounts.caller import CLI
from toolhost.admin import members, providers, site
from toolhost.connections.sign_in import attempt
from toolhost.connections.sign_in.discourse_connect import DiscourseConnect
from toolhost.context import Context
from toolhost.errors import InvalidError
from toolhost.personas.access import context_of


def test_someone_in_an_admitted_group_signs_in_and_acts_as_their_forum_user(host, app, forum):
    client = sign_in(app)
    sam = person_of(client)
    assert (client.answer.location, sam.name, sam.is_member) == ("/account", "Sam Ö", True)
    assert context_of(host.services, sam) == Context(username="sam", user_id=forum.sam.id)


def test_a_member_with_a_forum_users_name_is_not_that_user(host, app, forum):
    assert context_of(host.services, member_client(app, "sam").person) == Context(as_visitor=True)


def test_a_rename_on_the_forum_keeps_the_member_and_never_passes_to_the_names_next_owner(host, app, forum):
    client = sign_in(app)
    for old, new in (("sam", "samuel"), ("eve", "sam")):
        headers = {"Api-Key": forum.api_key, "Api-Username": "system"}
        url = f"{forum.url}/u/{old}/preferences/username.json"
        httpx.put(url, json={"new_username": new}, headers=headers, trust_env=False).raise_for_status()
    assert context_of(host.services, person_of(client)).username == "samuel"
    assert person_of(sign_in(app)) is None
    forum.in_browser = "samuel"
    assert person_of(sign_in(app)).reference == person_of(client).reference


def test_someone_whom_no_rule_admits_leaves_only_an_entry_in_the_log(host, app, forum):
    forum.in_browser = "eve"
    assert sign_in(app).answer.status_code == 403
    entry = host.services.audit_log.list().items[0]
    assert (entry.action, entry.subject) == ("member.not_admitted", "eve at Forum")
    assert "trust_level_1" in entry.note
    assert host.services.members.list().items == []


def test_a_forum_admin_is_only_a_member_and_staff_is_known_in_any_language(host, app, forum):
    forum.setup.add_user("root", admin=True)
    forum.in_browser, forum.automatic_group_names = "root", {"staff": "responsables"}
    admit(host, "staff", {"provider": "Forum", "group": "staff"})
    client = sign_in(app)
    assert person_of(client).is_member
    assert client.get("/admin/tools").status_code == 403


@pytest.mark.parametrize("ending", ["rule", "provider", "forum", "unlinked"])
def test_a_session_ends_with_what_admitted_it(host, app, forum, ending):
    client, services = sign_in(app), host.services
    assert person_of(client)
    {
        "rule": lambda: services.groups.delete(1),
        "provider": lambda: services.providers.update(1, SPEC.model_copy(update={"enabled": False})),
        "forum": lambda: services.site.set_live_forum(None),
        "unlinked": lambda: members.unlink(host, CLI, 1),
    }[ending]()
    assert person_of(client) is None


def test_an_answer_works_once_in_time_and_only_in_the_browser_that_asked(app, forum, monkeypatch):
    client, copy = PanelClient(app), PanelClient(app)
    answer = answer_to(leave(client))
    copy.http.set_cookie("toolhost_sign_in", client.http.get_cookie("toolhost_sign_in").value)
    assert [one.get(answer).status_code for one in (PanelClient(app), client, copy)] == [403, 302, 403]
    monkeypatch.setattr(attempt, "ATTEMPT_SECONDS", -1)
    assert sign_in(app).answer.status_code == 403


@pytest.mark.parametrize("wrong", ["secret", "nonce", "our own request", "nothing"])
def test_only_the_forums_answer_to_this_attempt_counts(host, app, forum, wrong):
    client = PanelClient(app)
    request = leave(client)
    back, _, _ = answer_to(request).partition("&")
    query = {
        "secret": signed({"external_id": 7}, "another secret"),
        "nonce": urlencode(parse_qsl(urlsplit(answer_to(leave(client))).query)[1:]),
        "our own request": urlsplit(request).query,
        "nothing": "sso=é",
    }[wrong]
    assert client.get(f"{back}&{query}").status_code == 403
    assert host.services.audit_log.list().items[0].action == "provider.sign_in_failed"


@pytest.mark.parametrize(
    ("secrets", "status"), [(None, 404), ({"elsewhere.test": SECRET}, 400), ({"*": "another"}, 422)]
)
def test_the_forum_refuses_until_it_is_set_up(app, forum, secrets, status):
    forum.connect_secrets = secrets
    assert httpx.get(leave(PanelClient(app)), trust_env=False).status_code == status


def test_only_the_connected_forum_can_be_a_provider(host):
    with pytest.raises(InvalidError, match="Connect it first"):
        host.services.providers.create(SPEC)


def test_an_admin_links_the_forum_with_their_password_and_needs_no_rule(app, forum):
    forum.in_browser, ada = "eve", signed_in_client(app)
    assert link(ada, "wrong").status_code == 422
    assert link(ada).location == "/admin/account"
    through_forum = sign_in(app)
    assert through_forum.get("/admin/secrets").status_code == 200

    ada.post("/account/unlink/1")
    assert (person_of(ada).name, person_of(through_forum), person_of(sign_in(app))) == ("ada", None, None)


def test_an_identity_belongs_to_one_account_and_only_its_owner_unlinks_it(app, forum):
    sam, mia = sign_in(app), member_client(app)
    assert link(mia).status_code == 409
    assert mia.post("/account/unlink/1").status_code == 404
    assert sam.post("/account/unlink/1").status_code == 409
    assert person_of(sam)


def test_an_invited_member_keeps_their_name_and_gains_the_providers_groups(host, app, forum):
    mia = member_client(app)
    link(mia)
    assert person_of(sign_in(app)).name == "mia"
    assert host.services.members.get("mia").all_groups == ["mia", "support"]


@pytest.mark.parametrize("client_of", [signed_in_client, member_client])
@pytest.mark.parametrize("event", ["unlinked", "disabled", "changed", "deleted", "disconnected", "replaced"])
def test_no_session_or_mcp_client_outlasts_the_way_in_that_it_came_by(host, app, forum, client_of, event):
    link(client_of(app))
    through_forum, other = sign_in(app), member_client(app, "max")
    desk, others_desk = OAuthClient(app).connect(through_forum), OAuthClient(app).connect(other)
    if event == "unlinked":
        members.unlink(host, CLI, 1)
    elif event == "disabled":
        providers.save(host, CLI, 1, SPEC.model_copy(update={"enabled": False}))
    elif event == "changed":
        host.services.vault.set("another", "a secret that has not leaked")
        providers.save(host, CLI, 1, SPEC.model_copy(update={"secret": "another"}))
    elif event == "disconnected":
        site.disconnect_forum(host, CLI)
    elif event == "replaced":
        connected = host.services.site.get().live_forum
        elsewhere = connected.url.replace("127.0.0.1", "localhost")
        site.connect_forum(host, CLI, connected.model_copy(update={"url": elsewhere}))
    else:
        providers.delete(host, CLI, 1)
    assert (person_of(through_forum), desk.is_admitted()) == (None, False)
    assert person_of(other) and others_desk.is_admitted()


def test_a_new_name_or_the_same_forum_again_signs_nobody_out(host, app, forum):
    client = sign_in(app)
    providers.save(host, CLI, 1, SPEC.model_copy(update={"name": "Community"}))
    site.connect_forum(host, CLI, host.services.site.get().live_forum)
    assert person_of(client)


def test_a_sign_in_under_way_does_not_outlast_the_forum(host, app, forum, monkeypatch):
    link(signed_in_client(app))
    finish = DiscourseConnect.finish

    def overtaken(*args):
        site.disconnect_forum(host, CLI)
        return finish(*args)

    monkeypatch.setattr(DiscourseConnect, "finish", overtaken)
    assert person_of(sign_in(app)) is None
