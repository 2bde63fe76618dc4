import json

from click.testing import CliRunner

from tests.support.api import admin, app, client_with, ok, refusal  # noqa: F401
from tests.support.mcp_servers import connect
from toolhost.cli.connection import connection_command


def test_rest(host, server, admin, client_with):  # noqa: F811
    server.offer("find")
    settings = {"name": "shop", "kind": "mcp", "url": server.url, "private_hosts": ["127.0.0.1"]}
    ok(admin.post("/connections", json=settings), 201)
    assert ok(admin.post("/connections/shop/test"))["message"] == "The server answered, and has 1 tool."
    (offered,) = ok(admin.get("/connections/shop/tools"))["items"]
    ok(admin.post("/connections/shop/pick", json={"tools": {"find": offered["version"]}}))
    key = client_with()
    assert ok(key.post("/tools/shop_find/run", json={}))["output"] == "done"
    assert refusal(key.post("/connections/shop/refresh"))[0] == 403
    assert refusal(admin.delete("/connections/shop"))[0] == 409

    server.offer("find", description="New.")
    (held,) = ok(admin.post("/connections/shop/refresh"))["items"]
    assert admin.post(
        "/connections/shop/accept", json={"tools": {"find": offered["version"]}}
    ).is_client_error
    accepted = ok(admin.post("/connections/shop/accept", json={"tools": {"find": held["version"]}}))
    assert accepted["items"][0]["status"] == "picked"


def test_commands(host, server):
    def command(*args, answer=None):
        return CliRunner().invoke(connection_command, args, input=answer, catch_exceptions=False).output

    server.offer("find", description="Finds.\x1b[2J")
    server.offer("refund", read_only=False)
    command("add", "shop", "--kind", "mcp", "--url", server.url, "--private-host", "127.0.0.1")
    assert "Finds.\\x1b[2J" in command("tools", "shop")
    assert "shop_refund, which needs approval" in command("pick", "shop", "--all")
    server.offer("find", description="New.")
    assert "+New." in command("accept", "shop", "find", answer="n\n")
    assert host.tools.get("shop_find").version == 1
    assert "as version 2" in command("accept", "shop", "shop_find", "--yes")


def test_an_exported_tool_keeps_its_definition(host, server, tmp_path):
    server.offer("find", input_schema={"type": "object", "properties": {"q": {"type": "object"}}})
    (tool,) = connect(host, server.url, "find")
    (tmp_path / "tool.json").write_text(json.dumps(host.export("shop_find")))
    host.tools.delete(tool.id)
    host.import_file(tmp_path / "tool.json")
    assert host.tools.get("shop_find").spec.mcp == tool.spec.mcp
    assert "No connection is bound" in host.run("shop_find").error.message


def test_the_tool_servers_description_holds_any_schema(host, server, client_with):  # noqa: F811
    properties = {"any": True, "size": {"$ref": "#/definitions/Size"}}
    schema = {"type": "object", "properties": properties, "definitions": {"Size": {"enum": ["S", "L"]}}}
    server.offer("find", input_schema=schema)
    connect(host, server.url, "find")
    found = document = ok(client_with().get("/tool-server/openapi.json"))
    (path,) = document["paths"].values()
    size = path["post"]["requestBody"]["content"]["application/json"]["schema"]["properties"]["size"]
    for step in size.pop("$ref").split("/")[1:]:
        found = found[step]
    assert (size, found) == ({}, {"enum": ["S", "L"]})
