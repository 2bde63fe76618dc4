import shlex

import pytest
from click.testing import CliRunner

from tests.support.openapi_files import file_of
from toolhost.accounts.caller import CLI
from toolhost.admin import imports
from toolhost.cli.root import root
from toolhost.errors import ConflictError, InvalidError
from toolhost.tools.from_openapi import Api, Choices

CLIENT = {"type": "oauth2", "flows": {"clientCredentials": {"tokenUrl": "/token", "scopes": {"all": ""}}}}
CODE = {"type": "oauth2", "flows": {"authorizationCode": {"tokenUrl": "/token", "authorizationUrl": "/auth"}}}


@pytest.fixture
def make(host, web_server):
    host.services.vault.set("key", "key-12345678")
    web_server.on("/token", {"access_token": "access-12345678"})
    web_server.on("/things", {"ok": True})

    def make(scheme, **choices):
        data = file_of(
            {"security": [{"api": ["read"]}]}, "get", components={"securitySchemes": {"api": scheme}}
        )
        chosen = Choices(operations=["act"], base_url=web_server.url, **choices)
        return imports.import_openapi(host, CLI, Api(data), chosen)[0]

    return make


def test_a_client_id_and_a_secret_are_all_that_oauth_needs(host, make, web_server):
    assert make(CLIENT, secrets={"api": "key"}, client_ids={"api": "app"}).connection == "api"
    assert host.run("act").error is None
    token, call = web_server.requests
    assert (token.body, call.headers["Authorization"]) == (
        b"grant_type=client_credentials&scope=read",
        "Bearer access-12345678",
    )
    assert host.tools.get("act").spec.secret_aliases == ()
    assert {"connection.create", "tool.bind"} <= {
        each.action for each in host.services.audit_log.list().items
    }


def test_without_them_the_printed_command_adds_the_connection(host, make, web_server):
    command = make(CODE).connection_command.replace("SECRET", "key")
    assert CliRunner().invoke(root, [*shlex.split(command)[1:], "--bind", "act:api"]).exit_code == 0
    spec = host.services.connection_store.get("api").spec
    assert (spec.kind, spec.authorize_url, spec.scopes) == (
        "oauth2-code",
        f"{web_server.url}/auth",
        ("read",),
    )


def test_a_secret_alone_is_sent_as_the_token(host, make, web_server):
    make(CLIENT, secrets={"api": "key"})
    host.run("act")
    assert [request.headers["Authorization"] for request in web_server.requests] == ["Bearer key-12345678"]


def test_a_key_can_be_a_connection_which_later_tools_share(host, make, web_server):
    scheme, connections = {"type": "apiKey", "in": "header", "name": "X-Key"}, {"api": "shop"}
    make(scheme, secrets={"api": "key"}, connections=connections)
    with pytest.raises(ConflictError, match="shop exists"):
        make(scheme, secrets={"api": "key"}, connections=connections, prefix="b")
    make(scheme, connections=connections, prefix="b")
    host.run("b_act")
    assert web_server.requests[0].headers["X-Key"] == "key-12345678"


def test_a_connection_that_cannot_be_made_leaves_no_tool(host, make):
    with pytest.raises(InvalidError, match="client_id"):
        make(CLIENT, secrets={"api": "key"}, connections={"api": "shop"})
    assert host.tools.list().items == []
