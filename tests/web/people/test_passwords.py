from datetime import timedelta
from urllib.parse import urlsplit

import pytest
from sqlalchemy import update

from tests.support.browser import PASSWORD
from tests.support.members import member_client, person_of
from tests.support.panel_client import PanelClient
from toolhost.accounts.caller import CLI
from toolhost.accounts.members import MemberSettings
from toolhost.admin import members
from toolhost.db.base import now
from toolhost.db.members import MemberRow


@pytest.fixture
def link(host):
    return urlsplit(members.create(host, CLI, "mia", MemberSettings(name="Mia")).url).path


def accept(app, link, password=PASSWORD):
    client = PanelClient(app)
    client.answer = client.post(link, {"password": password})
    return client


def sign_in(app, password=PASSWORD):
    return PanelClient(app).post("/sign-in", {"username": "mia", "password": password}).status_code


def test_an_invitation_works_once_and_opening_it_does_not_use_it_up(app, link):
    assert sign_in(app, "") == 403
    assert "Welcome, Mia" in PanelClient(app).get(link).text
    assert accept(app, link, "short").answer.status_code == 422
    mia = accept(app, link)
    assert (person_of(mia).name, mia.answer.headers["HX-Redirect"]) == ("Mia", "/chat")
    assert accept(app, link, "another password").answer.status_code == 404
    assert sign_in(app) == 200


@pytest.mark.parametrize("end", ["expired", "replaced", "disabled"])
def test_an_invitation_ends(host, app, link, end):
    if end == "expired":
        with host.services.database.write() as session:
            session.execute(update(MemberRow).values(invitation_expires_at=now() - timedelta(seconds=1)))
    elif end == "replaced":
        members.invite(host, CLI, 1)
    else:
        members.save(host, CLI, 1, MemberSettings(name="Mia", enabled=False))
    assert person_of(accept(app, link)) is None


def test_a_new_link_replaces_a_forgotten_password_and_ends_its_sessions(host, app, link):
    earlier = accept(app, link)
    accept(app, urlsplit(members.invite(host, CLI, 1).url).path, "a new password")
    assert (person_of(earlier), sign_in(app), sign_in(app, "a new password")) == (None, 403, 200)


def test_disabling_ends_sessions_at_once_and_enabling_does_not_bring_them_back(host, app):
    mia = member_client(app)
    assert mia.get("/account").status_code == 200
    members.save(host, CLI, mia.person.id, MemberSettings(name="mia", enabled=False))
    assert (mia.get("/account").location, sign_in(app)) == ("/sign-in?next=/account", 403)
    members.save(host, CLI, mia.person.id, MemberSettings(name="mia"))
    assert (person_of(mia), sign_in(app)) == (None, 200)


def test_the_log_tells_a_disabled_member_from_a_wrong_password(host, app):
    members.save(host, CLI, member_client(app).person.id, MemberSettings(name="mia", enabled=False))
    assert (sign_in(app), sign_in(app, "wrong")) == (403, 403)
    wrong, right = host.services.audit_log.list().items[:2]
    assert "not admitted" in right.note and "not admitted" not in wrong.note


def test_removing_ends_sessions_at_once(host, app):
    mia = member_client(app)
    members.delete(host, CLI, mia.person.id)
    assert mia.get("/account").status_code == 302


def test_a_member_changes_their_own_password(app):
    mia = member_client(app)
    assert (
        mia.post("/account/password", {"current": "wrong", "password": "a new password"}).status_code == 422
    )
    mia.post("/account/password", {"current": PASSWORD, "password": "a new password"})
    assert (person_of(mia).name, sign_in(app), sign_in(app, "a new password")) == ("mia", 403, 200)


def test_guesses_at_a_members_password_are_limited_and_logged(host, app):
    member_client(app)
    assert [sign_in(app, "wrong") for _ in range(6)] == [403] * 5 + [429]
    assert host.services.audit_log.list().items[0].action == "member.sign_in_failed"


@pytest.mark.parametrize(
    ("wanted", "reached"),
    [("/account?a=1", "/account?a=1"), ("/admin/tools", "/chat"), ("//example.com", "/chat"), ("", "/chat")],
)
def test_a_member_is_led_back_only_to_a_page_of_this_site_outside_the_panel(app, wanted, reached):
    assert member_client(app).get("/sign-in", query_string={"next": wanted}).location == reached
