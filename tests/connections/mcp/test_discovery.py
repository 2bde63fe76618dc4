from urllib.parse import parse_qsl

import pytest
from starlette.responses import Response

from tests.support.mcp_servers import connect, sign_in
from toolhost import Toolhost
from toolhost.accounts.caller import CLI
from toolhost.admin import connections, mcp_servers, secrets
from toolhost.connections.mcp.spec import McpServer
from toolhost.errors import BlockedError, ConnectionFailedError, SecretError


@pytest.fixture
def publish(server, web_server):
    """The MCP server names `web_server` as its provider."""
    challenge = {"WWW-Authenticate": f'Bearer resource_metadata="{web_server.url}/resource"'}
    server.refuse = lambda _headers: Response(status_code=401, headers=challenge)

    def publish(resource=server.url, **metadata):
        base = web_server.url
        web_server.on("/resource", {"resource": resource, "authorization_servers": [base]})
        usual = {"issuer": base, "authorization_endpoint": f"{base}/a", "token_endpoint": f"{base}/t"}
        web_server.on("/.well-known/oauth-authorization-server", usual | metadata)

    return publish


@pytest.mark.parametrize(
    ("published", "said"),
    [
        ({"resource": "http://127.0.0.1:1/mcp"}, "for another resource"),
        ({"issuer": "http://127.0.0.1:1"}, "is that of"),
        ({"code_challenge_methods_supported": ["plain"]}, "PKCE"),
        ({"authorization_endpoint": "javascript:alert(1)"}, "no OAuth metadata"),
        ({}, "Register one there with the redirect URI http://127.0.0.1:1/callback"),
    ],
)
def test_a_provider_that_cannot_be_used_is_explained(host, server, publish, published, said):
    publish(**published)
    connect(host, server.url, oauth=True)
    with pytest.raises(ConnectionFailedError, match=said):
        sign_in(host)


def test_discovery_keeps_to_the_address_rules(home, server, web_server, publish, monkeypatch):
    publish()
    monkeypatch.delenv("TOOLHOST_PRIVATE_HOSTS")
    with Toolhost() as host:
        only_the_server = [server.url.split("/")[2]]
        connections.create(host, CLI, McpServer(name="shop", url=server.url, private_hosts=only_the_server))
        with pytest.raises(BlockedError):
            mcp_servers.refresh(host, CLI, "shop")
    assert web_server.requests == []


def test_a_server_that_wants_a_key_does_not_switch_oauth_on(host, server):
    server.refuse = lambda _headers: 401
    connect(host, server.url)
    with pytest.raises(ConnectionFailedError, match="give the connection a key"):
        mcp_servers.refresh(host, CLI, "shop")
    assert not host.services.connection_store.get("shop").spec.oauth


def test_client_credentials_stay_with_their_first_provider(host, server, web_server, publish):
    def issue(request):
        asked.append(dict(parse_qsl(request.body.decode())))
        return {"access_token": f"token-{len(asked)}"}

    asked, challenge = [], server.refuse
    publish(scopes_supported=["offline_access"])
    web_server.on("/t", issue)
    server.offer("search")
    secrets.save(host, CLI, "client", "a client's secret")
    connect(host, server.url, client_credentials=True, client_id="us", secret="client", scopes=["read"])
    for wanted in ("Bearer token-1", "Bearer token-1", "Bearer token-2"):
        server.refuse = lambda sent, wanted=wanted: None if wanted in sent.values() else challenge(sent)
        assert [tool.name for tool in mcp_servers.refresh(host, CLI, "shop")] == ["search"]
        publish(token_endpoint=f"{web_server.url}/elsewhere")
    assert asked == [{"grant_type": "client_credentials", "scope": "read", "resource": server.url}] * 2


def test_client_credentials_keep_to_the_secrets_hosts(host, server, web_server, publish):
    publish()
    secrets.save(host, CLI, "client", "a client's secret", hosts=["login.example.com"])
    connect(host, server.url, client_credentials=True, client_id="us", secret="client")
    with pytest.raises(SecretError, match="may go only to login"):
        mcp_servers.refresh(host, CLI, "shop")
    assert "/t" not in [request.path for request in web_server.requests]
