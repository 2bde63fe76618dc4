import pytest
from starlette.responses import Response

from tests.support.mcp_servers import connect, sign_in
from toolhost import Toolhost
from toolhost.accounts.caller import CLI
from toolhost.admin import connections, mcp_servers
from toolhost.connections.mcp.spec import McpServer
from toolhost.errors import BlockedError, ConnectionFailedError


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
