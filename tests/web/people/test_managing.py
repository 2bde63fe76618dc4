"""Members, groups and providers in the panel, REST and the CLI."""

import shlex
from urllib.parse import urlsplit

import pytest
from click.testing import CliRunner
from playwright.sync_api import expect

from tests.support.api import ok, refusal
from tests.support.backups import opened
from tests.support.browser import PASSWORD
from tests.support.manual import example
from tests.support.members import admit, member_client
from tests.support.panel_client import signed_in_client
from tests.support.personas import store_persona
from toolhost.accounts.groups import GroupSpec, Rule
from toolhost.accounts.identities import Profile
from toolhost.cli.root import root
from toolhost.connections.sign_in.providers import ProviderSpec
from toolhost.errors import ConflictError
from toolhost.operations.backup import back_up, restore
from toolhost.settings import Settings

ACME = {"name": "Acme", "issuer": "https://id.example.com", "client_id": "toolhost"}


def command(line, status=0):
    result = CliRunner().invoke(root, shlex.split(line, comments=True)[1:], input="a secret value")
    assert result.exit_code == status, result.output
    return result


def actions(host):
    return [entry.action for entry in reversed(host.services.audit_log.list().items)]


def test_an_admin_invites_someone_who_then_chooses_a_password(host, panel):
    store_persona(host), admit(host, "Support")
    page = panel.open("/admin/members")
    page.get_by_role("button", name="Invite").click()
    page.get_by_label("Username").fill("Mia@example.com")
    page.get_by_label("Support").check()
    panel.check_quality()
    page.get_by_role("button", name="Make the invitation").click()
    link = urlsplit(page.locator("[data-copy-source]").inner_text()).path
    page.get_by_role("link", name="Done").click()
    expect(page.get_by_role("row", name="Mia@example.com")).to_contain_text("Invited")
    panel.check_quality()
    page.get_by_role("link", name="Mia@example.com").click()
    expect(page.get_by_label("Support")).to_be_checked()
    panel.check_quality()

    panel.context.clear_cookies()
    panel.open(link).get_by_label("Password").fill(PASSWORD)
    panel.check_quality()
    page.keyboard.press("Enter")
    page.wait_for_url("**/chat")
    page.get_by_role("link", name="Mia@example.com").click()
    expect(page.get_by_role("heading", name="Change your password")).to_be_visible()


def test_a_form_that_is_out_of_date_does_not_bring_a_disabled_member_back(host, app):
    member_client(app)
    ada = signed_in_client(app)
    version = ada.get("/admin/members/1").text.partition('name="base_version" value="')[2].partition('"')[0]
    command("toolhost member disable mia")
    saved = ada.post("/admin/members/1", {"name": "Mia", "enabled": "on", "base_version": version})
    assert (saved.status_code, host.services.members.get(1).status) == (409, "disabled")


def test_rest_manages_all_three_and_logs_no_link(host, admin):
    store_persona(host)
    provider = ok(admin.post("/providers", json=ACME), 201)
    rules = [{"provider": "Acme", "domain": "example.com"}]
    group = ok(admin.post("/groups", json={"name": "Support", "personas": ["Helper"], "admits": rules}), 201)
    invitation = ok(admin.post("/members", json={"username": "mia", "groups": ["Support"]}), 201)
    ok(admin.put(f"/providers/{provider['id']}", json=ACME | {"name": "Renamed"}))
    assert ok(admin.get(f"/groups/{group['id']}"))["admits"][0]["provider"] == "Renamed"
    assert [one["status"] for one in ok(admin.get("/members?search=MI"))["items"]] == ["invited"]

    seen = {"If-Match": admin.get("/members/1").headers["ETag"]}
    ok(admin.put("/members/1", json={"name": "Mia", "enabled": False}, headers=seen))
    assert admin.put("/members/1", json={"name": "Mia"}, headers=seen).status_code == 412
    for path in ("/members/1", "/groups/1", "/providers/1"):
        ok(admin.delete(path), 204)
        assert refusal(admin.get(path)) == (404, "not_found")
    assert actions(host) == [
        *(
            "provider.create",
            "group.create",
            "member.create",
            "member.invite",
            "provider.save",
            "member.save",
        ),
        *("member.delete", "group.delete", "provider.delete"),
    ]
    assert invitation["url"].rpartition("/")[2] not in host.services.audit_log.list().model_dump_json()


@pytest.mark.parametrize(
    ("request_line", "body", "cause"),
    [
        ("POST /members", {"username": "two words"}, "no spaces"),
        ("POST /members", {"username": "42"}, "more than digits"),
        ("POST /members", {"username": "mia", "groups": ["Nope"]}, "no group 'Nope'"),
        ("POST /groups", {"name": "G", "personas": ["Nope"]}, "No persona is named 'Nope'"),
        ("POST /groups", {"name": "G", "admits": [{"provider": "Acme"}]}, "exactly one of"),
        (
            "POST /groups",
            {"name": "G", "admits": [{"provider": "Acme", "domain": "*.a.test"}]},
            "must be a domain",
        ),
        ("POST /groups", {"name": "G", "admits": [{"provider": "Nope", "everyone": True}]}, "No provider"),
        ("POST /providers", {"name": "B"}, "needs issuer and client_id"),
        ("POST /providers", ACME | {"name": "B"}, "already the provider Acme"),
        (
            "POST /providers",
            {"name": "B", "kind": "discourse", "secret": "s", "scopes": ["a"]},
            "has no scopes",
        ),
        ("PUT /providers/1", ACME | {"issuer": "https://other.example.com"}, "cannot change"),
    ],
)
def test_bad_input_is_refused_with_its_cause_and_stores_nothing(host, admin, request_line, body, cause):
    host.services.providers.create(ProviderSpec(**ACME))
    answer = admin.request(*request_line.split(), json=body)
    assert (answer.is_client_error, cause in answer.json()["error"]["message"]) == (True, True), answer.text
    assert (actions(host), host.services.members.list().items, host.services.groups.list()) == ([], [], [])


def test_the_manuals_commands_work(host, stand_in):
    store_persona(host), stand_in.connect(host.services)
    sections = [("accounts.md", it) for it in ("Accounts and chat", "OpenID Connect", "The connected forum")]
    for page, heading in [*sections, ("models.md", "Budgets")]:
        for line in example(page, heading).splitlines():
            if "provider test" not in line:
                command(line)
    admits = "Acme: domain example.com; Acme: group support; Forum: group trust_level_2"
    assert admits in command("toolhost group list").stdout
    with pytest.raises(ConflictError, match="Acme"):
        host.services.vault.delete("acme_client")

    command("toolhost group set Support --remove --admit-group Acme support --persona Helper")
    group = host.services.groups.get("Support")
    assert (len(group.admits), group.personas) == (2, ())
    command("toolhost provider set Acme --disabled --secret '' --scope email")
    acme = host.services.providers.get("Acme")
    assert (acme.enabled, acme.secret, acme.scopes, acme.client_id) == (False, None, ("email",), "toolhost")
    assert "none" in command("toolhost member set 1 --leave Support").stdout
    assert "No admin has put" in command("toolhost member set mia --leave Support", 1).stderr
    command("toolhost member delete mia")
    assert "no members" in command("toolhost member list").stderr


def test_a_backup_keeps_members_with_their_passwords_groups_and_identities(host, app, tmp_path):
    services, mia = host.services, member_client(app).person
    store_persona(host), services.providers.create(ProviderSpec(**ACME))
    services.groups.create(
        GroupSpec(name="G", personas=["Helper"], admits=[Rule(provider="Acme", group="a")])
    )
    arrived = services.identities.arrive(1, Profile("u1", "Noor", "noor", None, ("a",)))
    back_up(host.settings, tmp_path / "backup")
    key = host.settings.secret_key or (host.settings.home / "secret.key").read_text().strip()
    settings = Settings.load(
        home=tmp_path / "new", database_url=f"sqlite:///{tmp_path}/new.db", secret_key=key
    )
    restore(settings, tmp_path / "backup")
    with opened(settings) as restored:
        people = restored.services.people
        assert people.signed_in(restored.services.members.sign_in("mia", PASSWORD)) == mia
        assert people.find(arrived.owner).caller.scopes.personas == ("Helper",)
