import json
from urllib.parse import parse_qsl, urlsplit

import pytest
from click.testing import CliRunner

from tests.support.api import ok
from tests.support.model_servers import call
from tests.support.oauth_client import OAuthClient
from tests.support.oidc import OidcProvider
from tests.support.panel_client import signed_in_client
from tests.support.personas import store_body, store_persona
from tests.support.scripts import key_caller
from tests.web.chat.chatting import CALLBACK, Member, personal_site
from toolhost import Context
from toolhost.accounts.caller import CLI, PYTHON, Caller
from toolhost.accounts.members import MemberSettings
from toolhost.admin import accounts, connections, members
from toolhost.cli.root import root
from toolhost.connections.tokens import Token
from toolhost.tools.code import code_tool
from toolhost.tools.replay.replays import Replays
from toolhost.tools.run import RunOptions

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def provider():
    with OidcProvider(CALLBACK) as running:
        yield running


@pytest.fixture
def site(host, provider):
    return personal_site(host, provider)


@pytest.fixture
def run_as(host, site, provider):
    """Asks the provider whose token it is."""

    def run(caller, **context):
        options = RunOptions("mcp", context=Context(**context), caller=caller)
        done = host.runner.run(site.tool, {"url": f"{provider.url}/me"}, options)
        return done.error.message if done.error else json.loads(done.output[1])["sub"]

    return run


def holders(host, site):
    return [one.person for one in host.services.personal_accounts.of_connection(site.connection.id).items]


def test_a_call_fails_with_a_link_until_its_caller_has_connected(app, host, model, mia, provider, run_as):
    other = Member(app, "max")
    other.connect(provider, "max-there")
    model.will(call("get", url=f"{provider.url}/me"), "Connect first.")
    assert 'href="/chat/connections?conversation_id=' in mia.say("Who am I?")
    assert model.results()[0].endswith(f"{host.settings.public_url}/chat/connections")
    assert app.test_client().get("/chat/connections").location.startswith("/sign-in")

    assert "Your account is connected" in mia.connect(provider, "mia-there").text
    assert [run_as(one.person.caller) for one in (mia, other)] == ["mia-there", "max-there"]


def test_it_is_refused_where_others_see_the_reply_or_a_user_is_only_named(mia, provider, run_as):
    mia.connect(provider, "mia-there")
    for place in ("post_id", "topic_id", "channel_id", "message_id"):
        assert "other people will see" in run_as(mia.person.caller, **{place: 1})
    assert "another user's name" in run_as(mia.person.caller, username="sam")
    number = mia.person.id
    others = [key_caller(number, name_user=True, admin=True), PYTHON]
    for caller in (*others, *(Caller.of_forum(kind, number, "mia") for kind in ("user", "automation"))):
        assert "signed in as themselves" in run_as(caller, username="mia", user_id=number)
        assert "signed in as themselves" in run_as(caller)


def test_a_member_disconnects_only_their_own(app, host, site, mia, provider, run_as):
    other = Member(app, "max")
    for member in (mia, other):
        member.connect(provider, "someone")
    mia.client.post(f"/chat/connections/{site.connection.id}/disconnect")
    assert holders(host, site) == [other.person.reference]
    assert "must first connect" in run_as(mia.person.caller)
    entry = host.services.audit_log.list().items[0]
    assert (entry.action, entry.actor) == ("connection.disconnect", mia.person.caller.actor)


def test_a_grant_that_the_provider_revoked_asks_its_person_to_connect_again(host, mia, provider, run_as):
    mia.connect(provider, "mia-there")
    provider.revoke(provider.grants("authorization_code")[-1]["refresh_token"])
    assert "must first connect" in run_as(mia.person.caller)
    assert "Access has ended" in mia.client.get("/chat/connections").text
    mia.connect(provider, "mia-there")
    assert run_as(mia.person.caller) == "mia-there"


def test_an_answer_meant_for_another_browser_connects_nobody(app, host, site, mia, provider):
    url = mia.client.post(f"/chat/connections/{site.connection.id}/connect").headers["HX-Redirect"]
    answer = dict(parse_qsl(urlsplit(provider.sign_in(url, "mia-there")).query))
    assert Member(app, "max").client.get("/chat/connections/callback", query_string=answer).status_code == 422
    assert holders(host, site) == []


def test_a_member_is_offered_only_personal_connections_that_their_tools_use(app, site, mia):
    through_persona, without = Member(app, "max", tools=()), Member(app, "sam", tools=(), personas=())
    begin = f"/chat/connections/{site.connection.id}/connect"
    assert ["shop" in one.client.get("/chat/connections").text for one in (through_persona, without)] == [
        True,
        False,
    ]
    assert without.client.post(begin).status_code == 404
    site.change(personal=False)
    assert mia.client.post(begin).status_code == 404
    assert mia.client.post(f"/chat/connections/{site.connection.id}/disconnect").status_code == 404


def test_no_token_passes_between_personal_and_shared(host, site, mia, provider, run_as):
    mia.connect(provider, "mia-there")
    site.change(personal=False)
    assert holders(host, site) == []
    assert "not connected" in run_as(PYTHON)


def test_admins_see_who_is_connected_and_disconnect_them(app, host, site, mia, provider, admin):
    people = [mia, Member(app, "max"), Member(app, "sam")]
    for member in people:
        member.connect(provider, "someone")
    listed = ok(admin.get("/connections/shop/accounts"))["items"]
    assert [(one["name"], one["status"]) for one in listed] == [
        (name, "ready") for name in ("mia", "max", "sam")
    ]
    ok(admin.delete(f"/connections/shop/accounts/{mia.person.reference}"), 204)
    assert admin.delete(f"/connections/shop/accounts/{mia.person.reference}").status_code == 404

    panel = signed_in_client(app)
    page = panel.get("/admin/connections/edit?name=shop").text
    assert ("account of max" in page, "account of mia" in page, CALLBACK in page) == (True, False, True)
    panel.post("/admin/connections/disconnect?name=shop", {"person": people[1].person.reference})
    shown = CliRunner().invoke(root, ["connection", "users", "shop"]).output
    assert ("sam" in shown, "max" in shown) == (True, False)
    CliRunner().invoke(root, ["connection", "disconnect", "shop", "--person", people[2].person.reference])
    assert holders(host, site) == []


def test_an_admin_tests_it_with_their_own_account_which_goes_with_them(app, host, site, mia, provider):
    mia.connect(provider, "mia-there")
    mia.client, test = signed_in_client(app), "/admin/connections/test?name=shop"
    assert "must first connect" in mia.client.post(test).text
    mia.connect(provider, "ada-there")
    assert "gave a new token" in mia.client.post(test).text
    accounts.delete(host, CLI, "ada")
    assert holders(host, site) == [mia.person.reference]


def test_a_disabled_members_account_is_not_used_and_a_deleted_ones_is_forgotten(
    host, site, mia, provider, run_as
):
    mia.connect(provider, "mia-there")
    host.services.members.update(mia.person.id, MemberSettings(name="mia", enabled=False))
    assert "signed in as themselves" in run_as(mia.person.caller)
    members.delete(host, CLI, mia.person.id)
    assert holders(host, site) == []


def test_a_run_that_used_it_is_replayed_without_it(host, site, mia, provider, run_as):
    mia.connect(provider, "mia-there")
    run = host.runner.run(site.tool, {"url": f"{provider.url}/me"}, RunOptions(caller=mia.person.caller))
    connections.disconnect(host, CLI, "shop")
    assert "mia-there" in Replays(host.runner).run(run, site.tool).run.output[1]


def test_a_models_code_uses_its_callers_account_under_the_same_rules(host, site, mia, provider):
    mia.connect(provider, "mia-there")
    code = {"code": f"return JSON.parse((await tools.get({{ url: '{provider.url}/me' }}))[1]).sub"}

    def run(caller, **context):
        options = RunOptions("persona", context=Context(**context), caller=caller)
        return host.runner.run(code_tool({"get": site.tool}.get), code, options)

    assert run(mia.person.caller).output == "mia-there"
    assert "other people will see" in run(mia.person.caller, topic_id=1).error.message
    assert "signed in as themselves" in run(key_caller(mia.person.id)).error.message


def test_a_sign_in_that_is_under_way_is_not_listed_as_a_person(host, site):
    host.services.connections.tokens.keep(site.connection, Token(access=""), "signing in")
    assert holders(host, site) == []


def test_it_is_offered_where_a_persona_has_its_tool_by_a_tag(app, host, site):
    host.tools.update("get", lambda spec: spec.changed(tags=["orders"]), author="test")
    store_persona(host, "Tagged", tool_tags=["orders"])
    assert "shop" in Member(app, "max", tools=(), personas=("Tagged",)).client.get("/chat/connections").text


def test_over_mcp_each_person_gets_their_own_data_also_through_another_tool(app, host, site, mia, provider):
    store_body(host, "outer", f"return tools.get({{url: '{provider.url}/me'}})", uses=["get"])
    people = [mia, Member(app, "max"), Member(app, "sam")]
    for member in people[:2]:
        member.connect(provider, f"{member.person.name}-there")
    for member, expected in zip(people, ("mia-there", "max-there", "/chat/connections"), strict=True):
        desk = OAuthClient(app).connect(member.client)
        direct = desk.send("tools/call", name="get", arguments={"url": f"{provider.url}/me"})
        assert expected in direct.text and expected in desk.send("tools/call", name="outer").text
