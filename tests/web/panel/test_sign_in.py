from datetime import timedelta

import pytest
from playwright.sync_api import expect
from sqlalchemy import update

from tests.support.browser import PASSWORD
from tests.support.panel_client import PanelClient
from toolhost import Toolhost
from toolhost.db.admins import AdminSessionRow
from toolhost.db.base import now
from toolhost.web.app import create_app
from toolhost.web.panel import first_admin_path


def is_signed_in(client):
    return client.get("/admin/account").status_code == 200


def with_same_cookie(app, client):
    copy = PanelClient(app)
    cookie = client.http.get_cookie("toolhost_sign_in")
    copy.http.set_cookie(cookie.key, cookie.value)
    return copy


def test_the_first_admin_link_works_once_and_on_any_node(host, app):
    path = first_admin_path(host)
    with Toolhost() as other_node:
        client = PanelClient(create_app(other_node))
        client.post(path, {"username": "ada", "password": PASSWORD})
        assert is_signed_in(client)

    late = PanelClient(app)
    late.post(path, {"username": "bob", "password": PASSWORD})
    assert not is_signed_in(late)
    assert [admin.username for admin in host.services.admins.list().items] == ["ada"]
    assert first_admin_path(host) is None


def test_a_mistyped_link_creates_nobody(host, app):
    response = PanelClient(app).post(first_admin_path(host) + "é", {"username": "ada", "password": PASSWORD})
    assert response.status_code == 404
    assert not host.services.admins.exist()


def test_a_wrong_password_is_said_in_the_form_and_sign_in_leads_to_the_wanted_page(host, visitor):
    host.services.admins.create("ada", PASSWORD)
    visitor.expect_refusal(403)
    page = visitor.open("/admin/account")
    page.get_by_label("Username").fill(" Ada")
    page.get_by_label("Password").fill("not the password")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("The username or the password is wrong.")
    visitor.check_quality()

    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Your account")).to_be_visible()
    visitor.check_quality()


@pytest.mark.parametrize(
    "wanted",
    ["https://example.com/admin/", "//example.com", "/admin/%0Ax", "/%5Cexample.com", "/%09/example.com"],
)
def test_sign_in_leads_only_into_this_site(client, wanted):
    assert client.get(f"/admin/sign-in?next={wanted}").location == "/admin/"


def test_repeated_wrong_passwords_are_limited(host, app):
    host.services.admins.create("ada", PASSWORD)
    client = PanelClient(app)
    assert [client.sign_in("ada", "wrong").status_code for _ in range(5)] == [403] * 5
    assert client.sign_in("ADA").status_code == 429


def test_wrong_passwords_are_counted_over_all_nodes(host, app):
    host.services.admins.create("ada", PASSWORD)
    with Toolhost() as other:
        here, there = PanelClient(app), PanelClient(create_app(other))
        guesses = [client.sign_in("ada", "wrong") for client in (here, there, here, there, here)]
        assert [guess.status_code for guess in guesses] == [403] * 5
        assert [client.sign_in("ada").status_code for client in (there, here)] == [429, 429]


def test_signing_out_ends_the_session_on_the_server(app, client):
    copy = with_same_cookie(app, client)
    assert is_signed_in(copy)
    client.post("/sign-out")
    assert not is_signed_in(copy)


def test_a_new_password_ends_the_other_sessions(app, client):
    other = with_same_cookie(app, client)
    assert (
        client.post("/account/password", {"current": "wrong", "password": "a new password"}).status_code
        == 422
    )
    client.post("/account/password", {"current": PASSWORD, "password": "a new password"})
    assert is_signed_in(client)
    assert not is_signed_in(other)


def test_a_session_expires(host, client):
    with host.services.database.write() as session:
        session.execute(update(AdminSessionRow).values(expires_at=now() - timedelta(seconds=1)))
    assert not is_signed_in(client)


def test_the_cookie_is_hidden_from_scripts_and_secure_over_https(app):
    cookie = app.test_client().get("https://localhost/admin/sign-in").headers["Set-Cookie"]
    assert {"HttpOnly", "Secure", "SameSite=Lax", "Path=/"} <= set(cookie.split("; "))
