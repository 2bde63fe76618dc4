"""Walks every route of the panel, so that a new page is guarded without a new test."""

import re

import pytest

from tests.support.members import member_client
from tests.support.panel_client import PanelClient
from tests.support.scripts import store

PUBLIC = {"panel.account.sign_in", "panel.account.welcome", "panel.unknown"}
READERS_MAY_POST = {
    "panel.editing.snippets",
    "panel.editing.model_view",
    "panel.scripts.imports",
    "panel.scripts.used_tools",
}
READERS_MAY_READ = (
    *("home", "unknown", "account", "images", "runs", "conversations", "logs.index"),
    *("tools.index", "tools.edit", "tools.by_name", "tools.export", "versions"),
    *("documents.index", "scripts.typings"),
    *("packages.index", "packages.show", "usage.index", "usage.list_budgets"),
    *("persona_tests.index", "persona_tests.edit"),
    *("libraries.index", "libraries.edit", "libraries.by_name", "libraries.versions"),
    *("personas.index", "personas.edit", "personas.conversations", "personas.export", "persona_versions"),
)


def routes(app, method):
    return {
        rule.endpoint: re.sub(r"<[^>]+>", "1", re.sub(r"<any\((\w+)[^>]+>", r"\1", rule.rule))
        for rule in app.url_map.iter_rules()
        if rule.endpoint.startswith("panel.") and method in rule.methods
    }


def test_every_page_needs_a_sign_in(app):
    stranger = PanelClient(app)
    pages = {name: stranger.get(path) for name, path in routes(app, "GET").items()}
    assert {name for name, page in pages.items() if "/admin/sign-in?" not in (page.location or "")} == PUBLIC
    posts = {name: stranger.post(path).status_code for name, path in routes(app, "POST").items()}
    assert {name for name, status in posts.items() if status != 401} == PUBLIC


def test_every_page_refuses_a_member(app):
    member = member_client(app)
    for method, ask in (("GET", member.get), ("POST", member.post)):
        assert {name for name, path in routes(app, method).items() if ask(path).status_code != 403} == PUBLIC


def test_every_post_needs_the_csrf_token(app, client):
    assert {client.http.post(path).status_code for path in routes(app, "POST").values()} == {403}


def test_a_read_only_account_can_change_and_run_nothing(app, reader):
    paths = routes(app, "POST").items()
    assert {name for name, path in paths if reader.post(path).status_code != 403} == PUBLIC | READERS_MAY_POST


def test_a_read_only_account_can_read_nothing_but_tools_personas_and_their_records(app, reader):
    opened = {
        name
        for name, path in routes(app, "GET").items()
        if reader.get(path, buffered=True).status_code != 403
    }
    assert {name for name in opened if not name.removeprefix("panel.").startswith(READERS_MAY_READ)} == set()


def test_a_read_only_account_is_shown_only_what_it_may_open(reader):
    navigation = re.search(r'<nav aria-label="Main">.*?</nav>', reader.get("/admin/tools").text, re.DOTALL)[0]
    links = re.findall(r'href="([^"]+)"', navigation)
    assert {reader.get(link, follow_redirects=True).status_code for link in links} == {200}
    assert "/admin/secrets" not in links
    assert reader.get("/admin/secrets").status_code == 403


def test_a_change_of_role_applies_to_an_open_session(host, reader):
    host.services.admins.set_role("rita", "admin")
    assert reader.get("/admin/tools/new").status_code == 200
    host.services.admins.delete("rita")
    assert reader.get("/admin/tools").status_code == 302


def test_pages_forbid_inline_script_and_other_interfaces_get_nothing_of_the_panel(client):
    assert "script-src 'self';" in client.get("/admin/tools").headers["Content-Security-Policy"]
    assert not {"Content-Security-Policy", "Set-Cookie", "Vary"} & set(client.get("/healthz").headers.keys())
    assert client.get("/", follow_redirects=True).request.path == "/admin/tools"


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/admin/nowhere", 404),
        ("/admin/tools/99999999999999999999999", 404),
        ("/admin/tools/new?preset=nope", 404),
        ("/admin/tools/1/versions?number=7", 404),
        ("/admin/tools/1/versions?after=x", 422),
    ],
)
def test_a_wrong_address_gets_a_page_that_says_so(host, client, path, status):
    store(host, "function invoke() {}")
    response = client.get(path)
    assert (response.status_code, response.mimetype) == (status, "text/html")
    assert "Back to the panel" in response.text


def test_assets_are_compressed_and_cached_and_monaco_is_not_among_a_lists(client):
    page = client.get("/admin/tools").text
    (script,) = re.findall(r'<script type="module"[^>]* src="([^"]+)"', page)
    response = client.get(script, headers={"Accept-Encoding": "gzip"})
    assert (response.content_encoding, response.cache_control.immutable) == ("gzip", True)
    assert "monaco" not in client.get(script).text
    assert client.get("/assets/missing.js").status_code == 404


def test_the_list_of_tools_is_searched_and_paged(host, client):
    for number in range(52):
        store(host, "function invoke() {}", f"tool_{number:02}")
    following = re.search(r'rel="next" href="([^"]+)"', client.get("/admin/tools?q=tool").text)[1]
    page = client.get(following.replace("&amp;", "&")).text
    assert sorted(set(re.findall(r">(tool_\d+)<", page))) == ["tool_50", "tool_51"]
    assert "No tool matches" in client.get("/admin/tools?q=zebra").text
