from tests.support.api import ok
from tests.support.personas import store_body
from tests.support.pictures import as_base64, picture
from toolhost.accounts.scopes import Scopes

HEADERS = {"Accept": "application/json, text/event-stream"}


def ask(client, method, mode="code", **params):
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    return client.post(f"http://127.0.0.1/mcp?mode={mode}", json=message, headers=HEADERS)


def called(client, name, **arguments):
    return ok(ask(client, "tools/call", name=name, arguments=arguments))["result"]


def test_a_client_searches_and_then_runs_code(host, api):
    store_body(host, "stock_level", "return 7", description="How many are in stock.")
    store_body(host, "stock_wipe", "return 0", grants=["forum_admin"])
    assert [tool["name"] for tool in ok(ask(api, "tools/list"))["result"]["tools"]] == [
        "search_tools",
        "run_code",
    ]
    found = called(api, "search_tools", query="stock", limit=5)["structuredContent"]["tools"]
    assert [hit["name"] for hit in found] == ["stock_level"]

    done = called(api, "run_code", code="console.log('hi'); return 2 * await tools.stock_level()")
    assert done["structuredContent"] == {"result": 14, "logs": ["hi"]}
    refused = called(api, "run_code", code="\nawait tools.stock_wipe()")
    assert refused["isError"] and refused["structuredContent"]["line"] == 2
    assert ask(api, "tools/list", mode="other").status_code == 422


def test_a_tag_in_a_keys_scope_covers_ordinary_tools_alone(host):
    tools = [
        store_body(host, "tagged", "", tags=["shop"]),
        store_body(host, "guarded", "", tags=["shop"], requires_approval=True),
        store_body(host, "other", "", tags=["office"]),
    ]
    assert [Scopes(tools=["tag:shop"]).may_run(tool.spec) for tool in tools] == [True, False, False]


def test_an_image_is_attached_if_a_tool_gave_it_and_the_code_passes_it_on(host, api):
    png = as_base64(picture())
    store_body(host, "draw", f"return upload.create('chart.png', '{png}').short_url")
    drawn = called(api, "run_code", code="return await tools.draw()")
    assert [item.get("data") for item in drawn["content"]] == [None, png]
    for code in ("await tools.draw()", f"return '{drawn['structuredContent']['result']}'"):
        assert [item["type"] for item in called(api, "run_code", code=code)["content"]] == ["text"]
