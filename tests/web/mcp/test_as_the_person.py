"""A client's calls reach what is its person's own."""

import json

import pytest

from tests.support.discourse_stand_in.fixtures import stand_in  # noqa: F401
from tests.support.members import member_client
from tests.support.oauth_client import OAuthClient
from tests.support.oidc import OidcProvider
from tests.support.scripts import store
from tests.web.chat.chatting import CALLBACK, Member, personal_site
from tests.web.people.forum_sign_in import forum, sign_in  # noqa: F401
from toolhost.accounts.groups import GroupSpec
from toolhost.web.app import create_app


def both_ways(client, name, params):
    """The results of a direct call, and of one from code."""
    code = {"code": f"return await tools.{name}({json.dumps(params)})"}
    direct = client.send("tools/call", name=name, arguments=params)
    in_code = client.send("tools/call", "/mcp?mode=code", name="run_code", arguments=code)
    return [answer.json["result"]["structuredContent"]["result"] for answer in (direct, in_code)]


@pytest.mark.slow
def test_each_client_uses_its_own_persons_connection(app, host, model):
    with OidcProvider(CALLBACK) as provider:
        personal_site(host, provider)
        members = {name: Member(app, name) for name in ("mia", "max")}
        for name, member in members.items():
            member.connect(provider, f"{name}-there")
        for name, member in members.items():
            results = both_ways(OAuthClient(app).connect(member.client), "get", {"url": f"{provider.url}/me"})
            assert [json.loads(body)["sub"] for _status, body in results] == [f"{name}-there"] * 2


def test_someone_who_came_through_the_forum_is_its_user(app, host, forum):  # noqa: F811
    group = host.services.groups.get("support")
    host.services.groups.update(group.id, GroupSpec(name="support", tools=("*",), admits=group.admits))
    store(host, "function invoke() { return context.username }")
    assert both_ways(OAuthClient(app).connect(sign_in(app)), "probe", {}) == ["sam", "sam"]


def test_a_persons_clients_share_one_rate_limit_on_all_nodes(app, host, mia, desk):
    host.settings.mcp_rate_limit = 2
    store(host, "function invoke() {}")
    second = OAuthClient(app).connect(mia)
    second.http = create_app(host).test_client()
    clients = desk.connect(mia), second, desk, second, OAuthClient(app).connect(member_client(app, "noah"))
    answers = [client.send("tools/call", name="probe") for client in clients]
    assert [answer.status_code for answer in answers] == [200, 200, 429, 429, 200]
    assert 0 < int(answers[2].headers["Retry-After"]) <= 60
    assert len(host.history.search().items) == 3
